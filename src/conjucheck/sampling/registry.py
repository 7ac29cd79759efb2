"""The named samplers, and how to find the user's own. Nothing here loads PyMC."""

import pkgutil
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib.util import find_spec

from conjucheck.base.errors import InputError, SamplerError, UnsupportedError, listing, whole
from conjucheck.base.imports import imported
from conjucheck.base.limits import MAX_VALUES
from conjucheck.core.draws import refuse_oversize
from conjucheck.core.problem import Problem
from conjucheck.families.solved.problem import UsersModel
from conjucheck.sampling.runner import Runner
from conjucheck.sampling.settings import Fit, RunSettings, Sampler
from conjucheck.sampling.stan_runs import cmdstan_folder

_PYMC = ("pymc", "pytensor", "numba")


@dataclass(frozen=True)
class Named:
    """What can be known of a named sampler without loading its library.

    Attributes
    ----------
    home : str
        Where its `Runner` is, within this package.
    libraries : tuple of str
        Those whose versions a run records.
    is_extra : bool
        Whether it needs the extra of its own name.
    warms_up, returns_warm_up, takes_discrete, takes_cores : bool
    """

    home: str
    libraries: tuple[str, ...] = _PYMC
    is_extra: bool = False
    warms_up: bool = True
    returns_warm_up: bool = True
    takes_discrete: bool = False
    takes_cores: bool = True

    @property
    def runner(self) -> Runner:
        """Its code. This loads the library."""
        return pkgutil.resolve_name(f"{__package__}.{self.home}")


def _through_jax(home: str, library: str) -> Named:
    libraries = (*_PYMC, library, "jax")
    return Named(home, libraries, is_extra=True, returns_warm_up=False, takes_cores=False)


SAMPLERS = {
    "pymc": Named("pymc.samplers:NUTS", takes_discrete=True),
    "nutpie": Named("pymc.samplers:NUTPIE", (*_PYMC, "nutpie")),
    "hmc": Named("pymc.samplers:HMC"),
    "metropolis": Named("pymc.samplers:METROPOLIS", takes_discrete=True),
    "demetropolisz": Named("pymc.samplers:DEMETROPOLISZ"),
    "slice": Named("pymc.samplers:SLICE"),
    "smc": Named("pymc.samplers:SMC", warms_up=False, takes_discrete=True),
    "advi": Named("pymc.samplers:ADVI", warms_up=False, takes_cores=False),
    "numpyro": _through_jax("pymc.samplers:NUMPYRO", "numpyro"),
    "blackjax": _through_jax("pymc.samplers:BLACKJAX", "blackjax"),
    "stan": Named("stan_runs:STAN", ("cmdstanpy",), is_extra=True, takes_discrete=True),
    "stanli": Named("stanli_runs:STANLI", ("stanli",), is_extra=True, takes_discrete=True),
    "exact": Named("registry:EXACT", (), warms_up=False, takes_discrete=True, takes_cores=False),
}
SAMPLER_NAMES = tuple(SAMPLERS)
# PyMC's own NUTS is the quickest for one fit, and nutpie for many.
DEFAULT_SAMPLER = "pymc"
REFIT_SAMPLER = "nutpie"
# The samplers that can run a model in each other language, the default first. "exact" runs any.
_BY_LANGUAGE = {
    "Stan": ("stanli", "stan"),
    "NumPyro": ("numpyro",),
    "Python": ("pymc", "slice", "metropolis", "demetropolisz"),
}
_NUMPYRO_ITSELF = replace(
    SAMPLERS["numpyro"],
    home="numpyro_runs:NUMPYRO",
    libraries=("numpyro", "jax"),
    takes_discrete=True,
)


def entry_for(sampler: str, problem: Problem) -> Named:
    """Return the named sampler as it runs this problem."""
    is_native = sampler == "numpyro" and hasattr(problem, "numpyro_model")
    return _NUMPYRO_ITSELF if is_native else SAMPLERS[sampler]


def default_for(problem: Problem, otherwise: str = DEFAULT_SAMPLER) -> str:
    """Return the sampler of the language that the problem's model is in."""
    return _BY_LANGUAGE.get(_language_of(problem), (otherwise,))[0]


def speaks(sampler: Sampler, problem: Problem) -> bool:
    """Tell whether a sampler takes the language that the problem's model is in."""
    if sampler not in SAMPLER_NAMES or not (language := _language_of(problem)):
        return True
    is_foreign = sampler in _BY_LANGUAGE["Stan"]
    return (
        sampler in (*_BY_LANGUAGE[language], "exact")
        if language in _BY_LANGUAGE
        else not is_foreign
    )


def require_language(sampler: str, problem: Problem) -> None:
    """Raise `UnsupportedError`, with the samplers that would do, if this one cannot run a model."""
    if not speaks(sampler, problem):
        able = [name for name in SAMPLER_NAMES if speaks(name, problem)]
        raise UnsupportedError(
            f"The sampler {sampler!r} cannot run a model in {_language_of(problem)}. Choose from "
            f"{listing(able, 20)}, or give your own function."
        )


def _language_of(problem: Problem) -> str:
    return problem.language if isinstance(problem, UsersModel) else ""


def _exact(problem: Problem, settings: RunSettings) -> Fit:
    started = time.perf_counter()
    draws = problem.posterior.draw((settings.chains, settings.draws), settings.seed)
    return Fit(draws, time.perf_counter() - started)


EXACT = Runner(_exact, lambda given: {})


def resolve(sampler: Sampler) -> Sampler:
    """Return a known sampler's name, or the callable that is, or is named by, the argument."""
    if callable(sampler):
        return sampler
    if isinstance(sampler, str) and ":" in sampler:
        return _imported(sampler)
    name = sampler.lower() if isinstance(sampler, str) else sampler
    if name not in SAMPLER_NAMES:
        raise InputError(
            f"There is no sampler {sampler!r}. Choose from {listing(SAMPLER_NAMES, 20)}, "
            "or give your own as module:function."
        )
    if name == "stan":
        cmdstan_folder()
    elif SAMPLERS[name].is_extra and find_spec(name) is None:
        extra = "stan" if name == "stanli" else name
        raise UnsupportedError(f"{name} is not installed. Install conjucheck's '{extra}' extra.")
    return name


def _imported(reference: str) -> Callable[..., object]:
    try:
        found = imported(reference)
    except SystemExit as error:
        raise SamplerError(
            f"The sampler {reference} called sys.exit({error.code!r}) when it was imported. "
            'Put the code that runs it as a script under `if __name__ == "__main__":`.'
        ) from error
    except Exception as error:
        raise InputError(
            f"The sampler {reference!r} cannot be imported: {type(error).__name__}: {error}. "
            "Give module:function, such as my_sampler:sample."
        ) from error
    if not callable(found):
        raise InputError(f"{reference!r} is a {type(found).__name__}. Name a function.")
    return found


def name_of(sampler: Sampler) -> str:
    """Return the name under which a sampler is recorded."""
    if isinstance(sampler, str):
        return sampler if ":" in sampler else sampler.lower()
    named = getattr(sampler, "func", sampler)
    named = named if hasattr(named, "__qualname__") else type(named)
    return f"{named.__module__}:{named.__qualname__}"


def validate_size(columns: int, draws: int, chains: int, tune: int | None = None) -> None:
    """Raise `InputError` for a run that is not possible or past the limits."""
    length = whole("draws", draws, 1, MAX_VALUES)
    length += 0 if tune is None else whole("tune", tune, 0, MAX_VALUES)
    refuse_oversize(whole("chains", chains, 1, MAX_VALUES), length, columns)


def on_one_core(sampler: Sampler) -> dict[str, int]:
    """Return the options that keep a sampler's chains in one process."""
    entry = SAMPLERS.get(sampler) if isinstance(sampler, str) else None
    return {"cores": 1} if entry and entry.takes_cores else {}
