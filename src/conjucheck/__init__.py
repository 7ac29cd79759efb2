"""Check MCMC draws against an exact posterior.

Names load on first use, because pytest imports this package in every run.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from conjucheck.analytic import Beta, Dirichlet
    from conjucheck.core.errors import InputError, SamplerError
    from conjucheck.core.records import Verdict
    from conjucheck.families.dirichlet.named import named_problem
    from conjucheck.families.dirichlet.problem import DirichletMultinomial
    from conjucheck.families.dirichlet.triangle import plot_triangle
    from conjucheck.jobs.asking import ask
    from conjucheck.jobs.calibration.running import calibrate
    from conjucheck.jobs.checking import check
    from conjucheck.jobs.comparing import compare
    from conjucheck.jobs.own_model import check_model
    from conjucheck.jobs.result import Result
    from conjucheck.jobs.suites.running import suite

_HOMES = {
    "Beta": "analytic",
    "Dirichlet": "analytic",
    "DirichletMultinomial": "families.dirichlet.problem",
    "InputError": "core.errors",
    "Result": "jobs.result",
    "SamplerError": "core.errors",
    "Verdict": "core.records",
    "ask": "jobs.asking",
    "calibrate": "jobs.calibration.running",
    "suite": "jobs.suites.running",
    "plot_triangle": "families.dirichlet.triangle",
    "check": "jobs.checking",
    "check_model": "jobs.own_model",
    "compare": "jobs.comparing",
    "named_problem": "families.dirichlet.named",
}
__all__ = [
    "Beta",
    "Dirichlet",
    "DirichletMultinomial",
    "InputError",
    "Result",
    "SamplerError",
    "Verdict",
    "ask",
    "calibrate",
    "check",
    "check_model",
    "compare",
    "named_problem",
    "plot_triangle",
    "suite",
]


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
