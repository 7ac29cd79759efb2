"""Frozen records of what a check found."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import InitVar, dataclass, field
from enum import StrEnum
from typing import TYPE_CHECKING, Any, Literal

from numpy.typing import ArrayLike

from conjucheck.core.arrays import Floats

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Verdict(StrEnum):
    """What the draws say about the sampler.

    ``fail``: they contradict the exact posterior. ``pass``: they do not, and the run was long
    enough to have shown a fault. ``inconclusive``: too little information.

    Examples
    --------
    >>> Verdict.PASS == "pass"
    True
    """

    PASS = "pass"
    FAIL = "fail"
    INCONCLUSIVE = "inconclusive"


class Judged:
    """Is true only for a pass, so that ``assert result`` can fail."""

    if TYPE_CHECKING:

        @property
        def verdict(self) -> str:
            """The subclass's own field or property."""

    def __bool__(self) -> bool:
        return self.verdict == Verdict.PASS


class _Name(StrEnum):
    """A fixed name that shows as the plain text that it is."""

    def __repr__(self) -> str:
        return repr(self.value)


class Kind(_Name):
    """The check that a finding comes from."""

    INVALID_DRAWS = "invalid draws"
    WRONG_MODEL = "wrong model"
    WRONG_SUMMARY = "wrong summary"
    REPEATED_CHAIN = "repeated chain"
    STRAY_CHAIN = "stray chain"
    STILL_VARIABLE = "still variable"
    OUTLIER = "outlier"
    VALLEY = "valley"
    UNVISITED_REGION = "unvisited region"
    LOCATION = "location"
    SPREAD = "spread"
    OVERALL_SPREAD = "overall spread"
    JOINT_LOCATION = "joint location"
    JOINT_SPREAD = "joint spread"
    TAIL = "tail"
    SHAPE = "shape"
    DEPENDENCE = "dependence"
    ROUNDED_DEPENDENCE = "rounded dependence"
    COMBINATION = "combination"
    DRIFT = "drift"
    POOLED_LOCATION = "pooled location"
    POOLED_SPREAD = "pooled spread"
    POOLED_OVERALL_SPREAD = "pooled overall spread"
    POOLED_JOINT_LOCATION = "pooled joint location"
    POOLED_JOINT_SPREAD = "pooled joint spread"
    POOLED_TAIL = "pooled tail"
    POOLED_SHAPE = "pooled shape"
    POOLED_LOCATION_SCATTER = "pooled location scatter"
    POOLED_SPREAD_SCATTER = "pooled spread scatter"


class Unit(_Name):
    """What the size of a finding is measured in."""

    SD = "exact sd"
    SD_FRACTION = "fraction of the exact sd"
    SCORE = "normal score"
    ROBUST_SD = "exact IQR / 1.349"
    IQR_FRACTION = "fraction of the exact IQR"
    PROBABILITY = "probability"
    CORRELATION = "correlation"
    LOG_DENSITY = "log density"
    COUNT = "count"


@dataclass(frozen=True)
class Finding:
    """One discrepancy between the draws and the exact posterior.

    Attributes
    ----------
    kind : Kind
    quantity : str
        The variable, or the function of several, that it is about.
    p_value : float
        Corrected for all checks together. It is 0 for what cannot happen by chance.
    text : str
    size : float
        The figure that the text gives, in `unit`. It is negative for too low or too narrow.
    unit : Unit
    """

    kind: Kind
    quantity: str
    p_value: float
    text: str
    size: float
    unit: Unit


@dataclass(frozen=True)
class Bounds:
    """The largest errors, in any variable, that the draws leave possible at `confidence`.

    Attributes
    ----------
    mean : float or None
        In exact standard deviations. It is None if some variable has no variance.
    sd : float or None
        As a fraction of the exact one. It is None if some variable has no fourth moment.
    confidence : float
    quartiles : float or None
        The largest error of the probability below an exact quartile. It stands in where `mean` or
        `sd` is None.
    """

    mean: float | None
    sd: float | None
    confidence: float
    quartiles: float | None = None


@dataclass(frozen=True)
class ErrorEstimate:
    """How far one parameter's mean or sd is from the exact one, with a 99.9% confidence interval.

    Attributes
    ----------
    quantity : str
    statistic : "mean", "sd", "median" or "IQR"
        The median and the interquartile range are given where the tails are too heavy for an sd.
    error, low, high : float
        The estimate and the ends of its interval. Too low or too narrow is negative.
    unit : Unit
        Exact standard deviations for a mean, and a fraction of the exact one for an sd. Where the
        tails are too heavy for either, the figures are those of the normal scores. A median's
        error is in the sds of a normal distribution with the exact interquartile range.
    """

    quantity: str
    statistic: str
    error: float
    low: float
    high: float
    unit: Unit

    @property
    def bound(self) -> float:
        """The largest error that the interval leaves possible."""
        return max(-self.low, self.high)


@dataclass(frozen=True)
class Judgement(Judged):
    """The verdict and its grounds. It is true only for a pass.

    Attributes
    ----------
    verdict : Verdict
    p_value : float
        Over all checks together. The verdict is a fail when it is at most `false_alarm`.
    false_alarm : float
    findings : tuple of Finding
        For a fail, what failed, worst first. Otherwise the largest discrepancy.
    rules_out : Bounds or None
        For a pass, the errors that it rules out.
    doubts : tuple of str
        For an inconclusive verdict, why.
    draws_to_try : int or None
        For an inconclusive verdict, the draws per chain likely to settle it, if more would.
    not_judged : tuple of str
        Sentences on what the verdict does not cover.
    tolerance : float or None
        The error of a mean or sd that was allowed, if any was.
    """

    verdict: Verdict
    p_value: float
    false_alarm: float
    findings: tuple[Finding, ...]
    rules_out: Bounds | None = None
    doubts: tuple[str, ...] = ()
    draws_to_try: int | None = None
    not_judged: tuple[str, ...] = ()
    tolerance: float | None = None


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
        return not self.worst_r_hat > 1.01 and self.least_ess >= 400 and not self.divergences


@dataclass(frozen=True)
class Cause:
    """An explanation that the failing draws fit."""

    name: str
    text: str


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
    """Whether a model's log density equals the exact one up to a constant.

    `matches` is None where that cannot be judged. `discrepancy` is the range of their
    difference over points drawn from the posterior. `reason` says what prevents a judgement.
    The check itself is true only where `matches` is True.
    """

    matches: bool | None
    discrepancy: float
    reason: str = ""

    def __bool__(self) -> bool:
        return self.matches is True


@dataclass(frozen=True)
class Place:
    """Where an answer is shown: the title of its table, its row and its column."""

    table: str = ""
    row: str = ""
    column: str = ""
    is_probability: bool = False


@dataclass(frozen=True)
class Question:
    """An exact answer. Draws estimate it by a statistic of `series`: its mean, sd or a quantile."""

    text: str
    exact: float
    series: Callable[[Floats], ArrayLike] | None = None
    statistic: Literal["mean", "probability", "sd"] | float = "mean"
    note: str = ""
    place: Place = Place()
    pictures: "Pictures | None" = None


@dataclass(frozen=True)
class Pictures:
    """Figures, drawn only for a page, with a sentence on how to read them."""

    title: str
    reading: str
    draw: Callable[[], Sequence["Figure"]]


@dataclass(frozen=True)
class Answer:
    """The exact answer to a question, beside the draws' estimate where there is one."""

    question: str
    exact: float
    sampled: float = math.nan
    mcse: float = math.nan
    note: str = ""
    place: Place = Place()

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
