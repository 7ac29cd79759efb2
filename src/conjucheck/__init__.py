"""Check MCMC draws against an exact posterior.

Names load on first use, because pytest imports this package in every run.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from conjucheck.analytic import Beta, Dirichlet
    from conjucheck.calibration.running import calibrate
    from conjucheck.errors import InputError, SamplerError
    from conjucheck.problems.dirichlet_multinomial import DirichletMultinomial
    from conjucheck.problems.named import named_problem
    from conjucheck.report.plots.triangle import plot_triangle
    from conjucheck.report.results import Result
    from conjucheck.result import Verdict
    from conjucheck.samplers.asking import ask
    from conjucheck.samplers.checking import check
    from conjucheck.samplers.comparing import compare
    from conjucheck.samplers.own_model import check_model
    from conjucheck.suites.running import suite

_HOMES = {
    "Beta": "analytic",
    "Dirichlet": "analytic",
    "DirichletMultinomial": "problems.dirichlet_multinomial",
    "InputError": "errors",
    "Result": "report.results",
    "SamplerError": "errors",
    "Verdict": "result",
    "ask": "samplers.asking",
    "calibrate": "calibration.running",
    "suite": "suites.running",
    "plot_triangle": "report.plots.triangle",
    "check": "samplers.checking",
    "check_model": "samplers.own_model",
    "compare": "samplers.comparing",
    "named_problem": "problems.named",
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
