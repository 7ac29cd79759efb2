"""Ways in which a set-up goes wrong: to be run on purpose, and to be recognised in draws."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import wraps
from typing import Protocol

import numpy as np

from conjucheck.base.arrays import Floats
from conjucheck.core.findings import Cause
from conjucheck.core.posterior import Posterior
from conjucheck.core.problem import Problem
from conjucheck.core.variables import join

# Raising a density to this power makes it about 5% narrower.
_TEMPERING = 1.11


class Fitter(Protocol):
    """Samples a PyMC model with the user's sampler and settings, apart from what is named."""

    chains: int

    def __call__(
        self,
        problem: object = None,
        *,
        chains: int | None = None,
        jacobian: float = 1,
        power: float = 1,
        warm_up: bool = False,
        offset: float = 0,
    ) -> Floats:
        """Return (chain, draw, column) values.

        The model may be another problem's, count the Jacobian so many times, or be raised to a
        power. `warm_up` keeps the tuning draws, and `offset` moves the draws by so many sd.
        """


@dataclass(frozen=True, eq=False)
class Fault:
    """One way to go wrong.

    Attributes
    ----------
    name : str
        What ``--fault`` and a likely cause call it.
    question : str
        What to ask a user whose draws show it.
    build : callable, optional
        Runs it on purpose, given a `Fitter`.
    needs : str
        What the problem lacks for it to apply, or an empty string.
    posterior : Posterior, optional
        What the draws then follow, and `formula` says that in words.
    fitted : int
        How many numbers of that posterior were taken from the draws.
    least_chains : int
        How many chains it takes to run it.

    Examples
    --------
    >>> Fault("as-scale", "was the rate taken for a scale?").cause("They are too low").text
    'They are too low: was the rate taken for a scale?'
    """

    name: str
    question: str
    build: Callable[[Fitter], Floats] | None = None
    needs: str = ""
    posterior: Posterior | None = None
    formula: str = ""
    fitted: int = 0
    least_chains: int = 1

    def implying(
        self,
        formula: str,
        posterior: Posterior | None,
        needs: str = "",
        wrong: Callable[[], object] | None = None,
    ) -> "Fault":
        """Return the fault for one problem.

        Parameters
        ----------
        formula : str
            The posterior that the fault leads to, in words.
        posterior : Posterior or None
            That posterior. None says that the problem lacks what the fault `needs`.
        needs : str
            What a problem must have for the fault to apply.
        wrong : callable, optional
            Makes a problem whose model has the fault.
        """
        build = self.build if wrong is None else lambda fit: fit(wrong())
        lacking = needs if posterior is None else ""
        return replace(self, build=build, needs=lacking, posterior=posterior, formula=formula)

    def cause(self, evidence: str) -> Cause:
        """Return the fault as the likely cause of what was seen.

        Parameters
        ----------
        evidence : str
            What the draws show, as the start of a sentence.
        """
        return Cause(self.name, f"{evidence}: {self.question}")


@dataclass(frozen=True)
class MissedRegion(Cause):
    """A part of the posterior that the draws never reach, offered only if they are right elsewhere.

    `elsewhere` takes the (chain, draw, column) values, and returns draws and a posterior that agree
    if nothing else is wrong. `mass` is its exact probability.
    """

    mass: float
    elsewhere: Callable[[Floats], tuple[Floats, Posterior]]


def are_same(first: Posterior, second: Posterior) -> bool:
    """Tell whether two posteriors of the same variables agree, up to rounding."""
    points = join(first.draw(8, 0), first.variables)
    pairs = [(first.marginals.cdf(points), second.marginals.cdf(points))]
    densities = first.log_density(points), second.log_density(points)
    if all(each is not None for each in densities):
        pairs.append(densities)
    return all(np.allclose(*pair, rtol=0, atol=1e-9, equal_nan=True) for pair in pairs)


def only_if_wrong[Family: Problem](
    method: Callable[[Family, Floats | None], Iterable[Fault]],
) -> Callable[..., Iterator[Fault]]:
    """Make a family's ``faults`` refuse to run one that leaves this posterior as it is.

    That happens with special data, such as standard errors of 1 that are taken for variances.
    """

    @wraps(method)
    def faults(self: Family, values: Floats | None = None) -> Iterator[Fault]:
        for fault in method(self, values):
            stated = fault.posterior
            if values is None and stated is not None and are_same(stated, self.posterior):
                yield fault.implying(fault.formula, None, "data whose posterior it changes")
            else:
                yield fault

    return faults


# Families say what these do to their posterior.
PRIOR_IGNORED = Fault("prior-ignored", "was the prior left out?")
DATA_IGNORED = Fault("data-ignored", "were the data left out?")
DATA_COUNTED_TWICE = Fault("data-counted-twice", "were the data counted twice?")
JACOBIAN_DROPPED = Fault(
    "jacobian-dropped", "was the transform's Jacobian dropped?", lambda fit: fit(jacobian=0)
)
JACOBIAN_DOUBLED = Fault(
    "jacobian-doubled", "was the transform's Jacobian counted twice?", lambda fit: fit(jacobian=2)
)

# These need no family.
_WRONG_SPREAD = "is the transition wrong, or the density tempered?"
TOO_NARROW = Fault("too-narrow", _WRONG_SPREAD, lambda fit: fit(power=_TEMPERING))
TOO_WIDE = Fault("too-wide", _WRONG_SPREAD, lambda fit: fit(power=1 / _TEMPERING))
REPEATED_CHAIN = Fault(
    "repeated-chain",
    "did they get the same seed?",
    lambda fit: np.concatenate([fit(chains=1) for _ in range(fit.chains)]),
    least_chains=2,
)
STRAY_CHAIN = Fault(
    "stray-chain",
    "did it get stuck or start badly?",
    lambda fit: np.concatenate([fit(chains=fit.chains - 1), fit(chains=1, offset=8)]),
    least_chains=2,
)
WARM_UP_LEFT_IN = Fault("warm-up-left-in", "is warm-up left in?", lambda fit: fit(warm_up=True))
SHIFTED = Fault("shifted", "does the sampler have the same model and data?")
CORRUPT_DRAW = Fault("corrupt-draw", "is it corrupt?")
FLOAT32 = Fault("float32", "does the fault remain in float64?")
FOR_ANY_FAMILY = (TOO_NARROW, TOO_WIDE, REPEATED_CHAIN, STRAY_CHAIN, WARM_UP_LEFT_IN)
