"""The verdict, and its grounds."""

from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING

from conjucheck.core.findings import Finding, Unit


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
