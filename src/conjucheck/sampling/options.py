"""Refuse an option that a sampler would not use, or a value that it would take and misuse.

The names and defaults come from the samplers' own signatures. The lists here hold only what no
signature says, and a name means the same in every sampler that has it.
"""

import difflib
import inspect
import math
from collections.abc import Callable, Collection
from numbers import Integral, Real

import numpy as np

from conjucheck.base.errors import InputError, listing
from conjucheck.core.problem import Problem
from conjucheck.sampling.registry import SAMPLERS, entry_for
from conjucheck.sampling.runner import Choices, Options
from conjucheck.sampling.settings import OWN_STEP, RunSettings

_OURS = {"nuts_sampler": "sampler", "random_seed": "seed", "method": "sampler"}
_OUR_ARGUMENTS = ("draws", "chains", "seed")

# Any other number must be finite and above 0, and whole if its default is.
_FRACTIONS = ("target_accept", "adapt_delta", "threshold", "correlation_threshold")
_SHARES = ("tune_drop_fraction", "step_size_jitter")
_LIMITS = ("Emax", "max_energy_error", "divergence_threshold")
_NOT_COUNTS = ("t0", *_LIMITS)
_MAY_BE_ZERO = (
    *("jitter_max_retries", "mindepth", "extra_doublings"),
    *("adapt_init_phase", "adapt_step_size", "inits"),
)

# An option that is used only beside another: that one's name, and the values that it must have.
_NEEDS: dict[str, tuple[str, tuple[str, ...]]] = {
    "n_init": ("init", ("advi", "advi+adapt_diag", "advi_map")),
    "train_on_orbit": ("adaptation", ("flow",)),
    "mass_matrix_gamma": ("adaptation", ("low_rank",)),
    "mass_matrix_eigval_cutoff": ("adaptation", ("low_rank",)),
    "step_size_adam_learning_rate": ("step_size_adapt_method", ("adam",)),
}
_DUAL_AVERAGING = ("target_accept", "gamma", "k", "t0")
_FOR_WARM_UP = (
    *(*_DUAL_AVERAGING, "early_max_treedepth", "tune_interval", "tune_drop_fraction"),
    *("adaptation", "window_switch_freq", "mass_matrix_switch_freq", "early_window_switch_freq"),
    *("step_size_adapt_method", "regularize_mass_matrix", "dense_mass"),
)


def validate_named(problem: Problem, sampler: str, settings: RunSettings) -> list[str]:
    """Raise `InputError` unless the named sampler uses the warm-up and every option.

    Return the options whose values only the sampler can judge.
    """
    if settings.tune is not None and not SAMPLERS[sampler].warms_up:
        raise InputError(f"The sampler {sampler!r} has no warm-up. Leave out tune.")
    if settings.tune == 0 and sampler == "blackjax":
        raise InputError("The sampler 'blackjax' cannot run without a warm-up. Give tune above 0.")
    if not settings.options:
        return []
    given = settings.flat_options()
    for name, value in given.items():  # first what needs no library
        if name in _OURS:
            raise InputError(f"The option {name!r} would hide what ran. Use {_OURS[name]!r}.")
        _refuse_value(name, value, _wanted_range(name, value))
    runner = entry_for(sampler, problem).runner
    defaults = runner.options(given)
    _refuse_unknown(sampler, {**settings.options, **given}, defaults)
    for name, value in given.items():
        _refuse_value(name, value, _wanted_kind(name, value, defaults[name]))
    _refuse_idle(given)
    if settings.tune == 0:
        _refuse_adaptation(given)
    if runner.validate:
        runner.validate(problem, settings)
    return [name for name, value in given.items() if not _is_judged(name, value, defaults[name])]


def _refuse_unknown(sampler: str, given: Options, taken: Collection[str]) -> None:
    own = [name for name in OWN_STEP if given.get(name) is not None]
    if "step" in own and sampler != "pymc":
        raise InputError(f"Your own 'step' replaces {sampler!r}. Use it with sampler='pymc'.")
    unknown = [name for name in given if name not in taken]
    if not unknown:
        return
    who = f"The sampler {sampler!r}"
    if own and sampler == "pymc":
        who = f"With your own {own[0]!r}, the sampler"
    name = unknown[0]
    others = [
        other
        for other, entry in SAMPLERS.items()
        if other != sampler and not entry.is_extra and name in entry.runner.options({name: None})
    ]
    where = f" It is an option of {listing(others, 20)}." if others else ""
    raise InputError(_not_taken(who, name, taken) + where)


def _refuse_value(name: str, value: object, wanted: str) -> None:
    if wanted:
        raise InputError(f"The option {name!r} is {value!r}. Give {wanted}.")


def _is_switch(value: object) -> bool:
    return isinstance(value, bool | np.bool_)


def _numbers(value: object) -> list[float]:
    """Return a number or a flat list of numbers as a list, and anything else as an empty one."""
    if isinstance(value, np.ndarray):
        value = value.tolist()
    items = value if isinstance(value, list | tuple) else [value]
    numbers = [float(each) for each in items if isinstance(each, Real) and not _is_switch(each)]
    return numbers if len(numbers) == len(items) else []


def _wanted_range(name: str, value: object) -> str:
    """Say what to give in place of a number that is out of range, or return an empty string."""
    numbers = _numbers(value)
    is_single = bool(numbers) and isinstance(value, Real)
    if name in _FRACTIONS:
        return "" if is_single and 0 < numbers[0] < 1 else "a number between 0 and 1"
    if name in _SHARES:
        return "" if is_single and 0 <= numbers[0] <= 1 else "a number from 0 to 1"
    what = "a number" if is_single else "numbers"
    if name in _MAY_BE_ZERO:
        return "" if all(0 <= x < math.inf for x in numbers) else f"{what} from 0"
    is_fine = all(x > 0 and (x < math.inf or name in _LIMITS) for x in numbers)
    return "" if is_fine else f"{what} above 0"


def _wanted_kind(name: str, value: object, default: object) -> str:
    """Say what to give in place of a value unlike the default, or return an empty string."""
    if isinstance(default, Choices):
        is_fine = isinstance(value, str) and value in default
        return "" if is_fine else " or ".join(map(repr, default))
    if _is_switch(default):
        return "" if _is_switch(value) or name == "progressbar" else "True or False"
    is_count = isinstance(default, Integral) and name not in _NOT_COUNTS
    if is_count or (name == "cores" and value is not None):
        is_fine = bool(_numbers(value)) and np.asarray(value).dtype.kind in "iu"
        return "" if is_fine else "a whole number"
    return "a number" if isinstance(default, Real) and not _numbers(value) else ""


def _is_judged(name: str, value: object, default: object) -> bool:
    """Tell whether the rules above say all that there is to say of a value."""
    if isinstance(default, Choices):
        return True
    return isinstance(value, Real) and (isinstance(default, Real) or name in ("cores", *_FRACTIONS))


def _refuse_idle(given: Options) -> None:
    for name in given:
        other = wanted = ""
        if name in _NEEDS and str(given.get(_NEEDS[name][0])) not in _NEEDS[name][1]:
            other, values = _NEEDS[name]
            wanted = " or ".join(map(repr, values))
        elif name in _DUAL_AVERAGING and not given.get("adapt_step_size", True):
            other, wanted = "adapt_step_size", "True"
        elif name == "mp_ctx" and given.get("cores", 1) == 1:
            other, wanted = "cores", "above 1"
        elif name == "is_cov" and given.get("scaling") is None:
            other, wanted = "scaling", "given"
        if other:
            raise InputError(f"The option {name!r} does nothing unless {other!r} is {wanted}.")
    if {"maxdepth", "max_treedepth"} <= given.keys():
        raise InputError("'maxdepth' and 'max_treedepth' are the same option. Give it once.")


def _refuse_adaptation(given: Options) -> None:
    for name, value in given.items():
        if name.startswith("adapt_"):
            # A switch that turns adaptation off asks for just what happens.
            is_idle = not _is_switch(value) or bool(value)
        else:
            describes_matrix = name == "dense_mass" and "inverse_mass_matrix" in given
            is_idle = name in _FOR_WARM_UP and not describes_matrix
        if is_idle:
            raise InputError(
                f"The option {name!r} acts only during the warm-up, and tune is 0. Leave it out, "
                "or give tune above 0."
            )


def validate_call(sampler: str, function: Callable[..., object], settings: RunSettings) -> None:
    """Raise `InputError` unless the user's function takes these settings and needs no others."""
    try:
        signature = inspect.signature(function, follow_wrapped=False)
    except ValueError:  # a compiled function may not say what it takes
        return
    given = settings.for_function()
    parameters = signature.parameters.values()
    if all(each.kind != each.VAR_KEYWORD for each in parameters):
        taken = [each.name for each in parameters if each.name not in _OUR_ARGUMENTS][1:]
        if unknown := [name for name in given if name not in (*taken, *_OUR_ARGUMENTS)]:
            raise InputError(_not_taken(f"The sampler {sampler}", unknown[0], taken))
    try:
        signature.bind(None, seed=settings.seed, **given)
    except TypeError as error:
        raise InputError(
            f"The sampler {sampler} cannot be called: {error}. It gets the problem, and then "
            "draws, chains, seed and your options by name."
        ) from None


def _not_taken(who: str, name: str, taken: Collection[str]) -> str:
    if nearest := difflib.get_close_matches(str(name), taken, n=1):
        remedy = f"Did you mean {nearest[0]!r}?"
    elif taken:
        remedy = f"It takes {listing(sorted(taken), len(taken))}."
    else:
        remedy = "It takes no options."
    return f"{who} has no option {name!r}. {remedy}"
