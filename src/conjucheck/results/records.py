"""The figures that stand beside a verdict: ArviZ's, the run's and the answers to questions."""

import math
from collections.abc import Mapping
from dataclasses import InitVar, dataclass, field
from typing import TYPE_CHECKING, Any

from conjucheck.base.errors import listing
from conjucheck.core.questions import Pictures, Place

# The usual rule, which ArviZ's `diagnose` applies to four chains.
USUAL_R_HAT = 1.01
USUAL_ESS = 400


@dataclass(frozen=True)
class Row:
    """One of ArviZ's figures beside the exact one; `error` is in Monte Carlo standard errors."""

    quantity: str
    statistic: str
    exact: float
    sampled: float
    mcse: float
    error: float


@dataclass(frozen=True)
class Diagnostics:
    """Rank R-hat and bulk ESS for each variable, and the sampler's counts."""

    r_hat: tuple[float, ...]
    ess: tuple[float, ...]
    divergences: int | None
    gradients: int | None

    @property
    def worst_r_hat(self) -> float:
        """The largest R-hat, or NaN where there is none."""
        return max((value for value in self.r_hat if not math.isnan(value)), default=math.nan)

    @property
    def least_ess(self) -> float:
        """The smallest ESS, or NaN where there is none."""
        return min((value for value in self.ess if not math.isnan(value)), default=math.nan)

    @property
    def look_fine(self) -> bool:
        """Whether the usual rule accepts the run: R-hat to 1.01, ESS from 400, no divergence."""
        agree = not self.worst_r_hat > USUAL_R_HAT
        return agree and self.least_ess >= USUAL_ESS and not self.divergences


@dataclass(frozen=True)
class Run:
    """The sampler that ran, and all that is needed to run it again.

    `log_evidence` is the sampler's own estimate, where it makes one.
    """

    sampler: str
    seed: int
    settings: Mapping[str, Any]
    versions: Mapping[str, str]
    compile_seconds: float = field(compare=False)
    sampling_seconds: float = field(compare=False)
    log_evidence: float | None = None


@dataclass(frozen=True)
class ModelCheck:
    """Whether two models give the variables that they share the same posterior.

    The check itself is true only where `matches` is True. It prints as a few sentences.

    Attributes
    ----------
    matches : bool or None
        None where that cannot be judged.
    discrepancy : float
        The range of the difference of the log densities, over points drawn from the posterior.
    reason : str
        What prevents a judgement, or how the two differ.
    suspects : tuple of str
        Up to three variables on which that difference depends, the likeliest first.
    compared, not_compared : tuple of str
        The variables that both have, and the parameters that were integrated out.
    """

    matches: bool | None
    discrepancy: float
    reason: str = ""
    suspects: tuple[str, ...] = ()
    compared: tuple[str, ...] = ()
    not_compared: tuple[str, ...] = ()

    def __str__(self) -> str:
        if self.matches is None:
            return f"The models could not be compared. {self.reason}"
        outcome = "the same posterior" if self.matches else "different posteriors"
        sentences = [f"The two give {listing(self.compared)} {outcome}.", self.reason]
        if self.not_compared:
            sentences.append(f"Only one has {listing(self.not_compared)}, which was not compared.")
        return " ".join(filter(None, sentences))

    def __bool__(self) -> bool:
        return self.matches is True


@dataclass(frozen=True)
class Answer:
    """The exact answer to a question, beside the draws' estimate where there is one.

    `error` says how far `exact` may be off. It is 0 for the Dirichlet's closed forms.
    """

    question: str
    exact: float
    sampled: float = math.nan
    mcse: float = math.nan
    note: str = ""
    place: Place = field(default_factory=Place)
    error: float = field(default=0.0, kw_only=True)

    if TYPE_CHECKING:
        pictures: Pictures | None = None
    else:  # not a field, so that it stays out of JSON and of comparisons
        pictures: InitVar[Pictures | None] = None

        def __post_init__(self, pictures):
            object.__setattr__(self, "pictures", pictures)


@dataclass(frozen=True)
class PooledEffect:
    """A bias in the normal scores, averaged over many fits; `error` is `bias` over `mcse`."""

    kind: str
    quantity: str
    bias: float
    mcse: float
    error: float
