"""The options that each named sampler really uses, as read from its source.

Signatures cannot tell this: PyMC accepts many names that it then drops. A table also lets a mistake
be refused without loading PyMC.
"""

import math
from collections.abc import Callable, Mapping
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np


class Rule(NamedTuple):
    """A test of an option's value, and the words for what passes it."""

    holds: Callable[[Any], bool]
    wanted: str


def _number(wanted: str, holds: Callable[[Any], bool], kind: type = Real) -> Rule:
    return Rule(lambda x: isinstance(x, kind) and not isinstance(x, bool) and holds(x), wanted)


def _one_of(*names: str) -> Rule:
    return Rule(lambda x: isinstance(x, str) and x in names, " or ".join(map(repr, names)))


def _either(one: Rule, other: Rule) -> Rule:
    return Rule(lambda x: one.holds(x) or other.holds(x), f"{one.wanted}, or {other.wanted}")


def _all(rule: Rule, names: str) -> dict[str, Rule]:
    return dict.fromkeys(names.split(), rule)


_COUNT = _number("a whole number from 1", lambda x: x >= 1, Integral)
_WHOLE = _number("a whole number from 0", lambda x: x >= 0, Integral)
_POSITIVE = _number("a number above 0", lambda x: 0 < x < math.inf)
_FRACTION = _number("a number between 0 and 1", lambda x: 0 < x < 1)
_SHARE = _number("a number from 0 to 1", lambda x: 0 <= x <= 1)
_LIMIT = _number("a number above 0", lambda x: x > 0)
_SWITCH = Rule(lambda x: isinstance(x, bool | np.bool_), "True or False")
_FUNCTION = Rule(callable, "a function or class, from Python")
_OBJECT = Rule(lambda x: not isinstance(x, str | Real), "an object, from Python")
_MAPPING = Rule(lambda x: isinstance(x, Mapping), "a dict")
_LIST = Rule(lambda x: isinstance(x, list | tuple), "a list")
_ARRAY = Rule(lambda x: hasattr(x, "ndim"), "an array, from Python")
_SCALES = Rule(
    lambda x: all(map(_POSITIVE.holds, np.array(x, dtype=object).flat)), "numbers above 0"
)
_STARTS = _either(_MAPPING, _LIST)
_BAR_STYLES = (
    "combined",
    "split",
    "combined+stats",
    "stats+combined",
    "split+stats",
    "stats+split",
)
_ADVI_STARTS = ("advi", "advi+adapt_diag", "advi_map")

_BARS = {
    "progressbar": _either(_SWITCH, _one_of(*_BAR_STYLES)),
    "progressbar_theme": Rule(lambda x: not isinstance(x, Real), "a theme"),
}
_COMPILING = {"backend": _one_of("numba", "c", "jax", "mlx", "pytorch"), "compile_kwargs": _MAPPING}
_PROCESSES = {
    "cores": _COUNT,
    "blas_cores": _either(_COUNT, _one_of("auto")),
    "mp_ctx": _either(_one_of("fork", "forkserver", "spawn"), _OBJECT),
    "compute_convergence_checks": _SWITCH,
}
_SAMPLE = {"quiet": _SWITCH, "var_names": _LIST, "initvals": _STARTS}
_STEPS = _SAMPLE | _BARS | _PROCESSES | {"callback": _FUNCTION, "trace": _OBJECT}
_NUTS = {"nuts": _MAPPING, "target_accept": _FRACTION}
_HAMILTONIAN = {
    **_all(_POSITIVE, "step_scale gamma k t0"),
    "target_accept": _FRACTION,
    "Emax": _LIMIT,
    "adapt_step_size": _SWITCH,
    "step_rand": _FUNCTION,
}
_PROPOSAL = {"S": _ARRAY, "proposal_dist": _FUNCTION, "scaling": _SCALES, "tune_interval": _COUNT}
_JAX = {
    **_SAMPLE | _NUTS,
    **_all(_SWITCH, "jitter progressbar compute_convergence_checks"),
    "chain_method": _one_of("vectorized", "parallel"),
}

MAY_BE_NONE = (
    *("cores", "blas_cores", "initvals", "start", "var_names", "callback", "step_rand"),
    *("backend", "compile_kwargs"),
)
OWN_STEP = _STEPS | {"step": _OBJECT}
FOR_DISCRETE = ("pymc", "metropolis", "smc", "stan", "exact")
WITHOUT_WARM_UP = ("smc", "advi", "exact")
OPTIONS: dict[str, dict[str, Rule]] = {
    "pymc": {
        **OWN_STEP | _COMPILING | _NUTS | _HAMILTONIAN,
        **_all(_COUNT, "max_treedepth early_max_treedepth n_init"),
        "jitter_max_retries": _WHOLE,
        "init": _one_of(
            *("auto", "adapt_diag", "jitter+adapt_diag", "jitter+adapt_diag_grad", *_ADVI_STARTS),
            *("map", "jitter+map", "adapt_full", "jitter+adapt_full"),
        ),
    },
    "nutpie": {
        **_SAMPLE | _BARS | _COMPILING | _NUTS,
        **_all(_COUNT, "cores maxdepth max_treedepth"),
        **_all(_COUNT, "window_switch_freq mass_matrix_switch_freq early_window_switch_freq"),
        **_all(_WHOLE, "mindepth extra_doublings"),
        **_all(_POSITIVE, "initial_step max_step_size target_integration_time"),
        **_all(_POSITIVE, "mass_matrix_gamma mass_matrix_eigval_cutoff"),
        **_all(_SWITCH, "check_turning exact_normal_trajectory microcanonical_trajectory"),
        "initvals": _MAPPING,
        "backend": _one_of("numba", "jax"),
        "adaptation": _one_of("diag", "draw_diag", "low_rank", "flow"),
        "train_on_orbit": _SWITCH,
        "max_energy_error": _LIMIT,
        "step_size_jitter": _SHARE,
        "step_size_adapt_method": _one_of("dual_average", "adam"),
        "step_size_adam_learning_rate": _POSITIVE,
    },
    "hmc": {
        **_STEPS | _HAMILTONIAN,
        "path_length": _POSITIVE,
        "max_steps": _COUNT,
        "scaling": _either(_ARRAY, _MAPPING),
        "is_cov": _SWITCH,
        "potential": _OBJECT,
    },
    "metropolis": _STEPS | _PROPOSAL,
    "demetropolisz": _STEPS | _PROPOSAL | {"lamb": _POSITIVE, "tune_drop_fraction": _SHARE},
    "slice": _STEPS | {"w": _SCALES, "max_steps": _COUNT},
    "smc": {
        **_BARS | _COMPILING | _PROCESSES,
        **_all(_FRACTION, "threshold correlation_threshold"),
        "kernel": _FUNCTION,
        "start": _STARTS,
    },
    "advi": {
        **_BARS | _COMPILING,
        **_all(_COUNT, "n obj_n_mc"),
        **_all(_MAPPING, "start start_sigma inf_kwargs more_replacements"),
        "obj_optimizer": _FUNCTION,
        "callbacks": _LIST,
        "total_grad_norm_constraint": _POSITIVE,
    },
    "numpyro": {
        **_JAX,
        **_all(_SWITCH, "adapt_step_size adapt_mass_matrix dense_mass regularize_mass_matrix"),
        **_all(_SWITCH, "find_heuristic_step_size forward_mode_differentiation"),
        "step_size": _POSITIVE,
        "max_tree_depth": _either(_COUNT, _LIST),
        "inverse_mass_matrix": _ARRAY,
    },
    "blackjax": {
        **_JAX,
        "initial_step_size": _POSITIVE,
        "is_mass_matrix_diagonal": _SWITCH,
        "max_num_doublings": _COUNT,
        "divergence_threshold": _LIMIT,
    },
    "stan": {
        **_all(_COUNT, "cores max_treedepth adapt_metric_window"),
        **_all(_WHOLE, "adapt_init_phase adapt_step_size"),
        "adapt_delta": _FRACTION,
        "metric": _one_of("diag_e", "dense_e", "unit_e"),
        "step_size": _POSITIVE,
        "inits": _either(_POSITIVE, _STARTS),
    },
    "exact": {},
}

# An option that is used only beside another: that one's name, its default, and what it must be.
NEEDS: dict[str, tuple[str, object, Rule]] = {
    "n_init": ("init", "auto", _one_of(*_ADVI_STARTS)),
    "mp_ctx": ("cores", 1, Rule(lambda cores: cores != 1, "above 1")),
    "is_cov": ("scaling", None, Rule(lambda scaling: scaling is not None, "given")),
    "train_on_orbit": ("adaptation", "diag", _one_of("flow")),
    "step_size_adam_learning_rate": ("step_size_adapt_method", "dual_average", _one_of("adam")),
    **dict.fromkeys(
        ("mass_matrix_gamma", "mass_matrix_eigval_cutoff"),
        ("adaptation", "diag", _one_of("low_rank")),
    ),
    **dict.fromkeys(
        ("target_accept", "gamma", "k", "t0"), ("adapt_step_size", True, Rule(bool, "True"))
    ),
}

# Options that act only during the warm-up, in every sampler that has them.
FOR_WARM_UP = (
    *("target_accept", "gamma", "k", "t0", "early_max_treedepth", "adapt_step_size"),
    *("tune_interval", "tune_drop_fraction"),
    *("adaptation", "window_switch_freq", "mass_matrix_switch_freq", "early_window_switch_freq"),
    *("step_size_adapt_method", "adapt_mass_matrix", "regularize_mass_matrix", "dense_mass"),
    *("adapt_delta", "adapt_init_phase", "adapt_metric_window"),
)
# Stan estimates no metric in a warm-up that is shorter than the second of these.
STAN_WARM_UP, STAN_LEAST_WARM_UP = 1000, 20
# The phases of that estimate, with their default lengths.
STAN_PHASES = {"adapt_init_phase": 75, "adapt_metric_window": 25, "adapt_step_size": 50}
