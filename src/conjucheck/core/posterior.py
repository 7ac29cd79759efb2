"""What the checks need to know about an exact posterior, of whatever family."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from conjucheck.core.records import Cause, Finding, Kind, Unit

type Floats = NDArray[np.float64]
type Series = NDArray[np.float32]

# Far beyond any doubt, and small enough that sums of fourth powers fit in float32.
MAX_SCORE = 1e6
_BLOCK_VALUES = 200_000


@dataclass(frozen=True, eq=False)
class Scores:
    """Draws passed through their exact CDF and then the normal quantile function.

    Under a correct sampler every score is standard normal, whatever the posterior.

    Attributes
    ----------
    marginal : ndarray, shape (variable, chain, draw)
    joint : ndarray, shape (quantity, chain, draw)
        Scores that are also independent of each other within a draw. There may be none.
    joint_names : tuple of str
    rounding : ndarray, shape (variable,)
        The step to which each variable was rounded, in exact standard deviations.
    directions : dict
        Named unit vectors over the joint scores, along which faults tend to push.
    marginal_only : tuple of str
        The variables that the joint scores do not cover.
    """

    marginal: Series
    joint: Series
    joint_names: tuple[str, ...]
    rounding: Floats
    directions: dict[str, Floats] = field(default_factory=dict)
    marginal_only: tuple[str, ...] = ()


class Marginals(Protocol):
    """The exact marginals. Arrays have an entry, or a row, for each variable."""

    @property
    def mean(self) -> Any:
        """Means; not finite where there is none."""

    @property
    def variance(self) -> Any:
        """Variances; not finite where there is none."""

    @property
    def excess_kurtosis(self) -> Any:
        """Excess kurtoses; not finite where there is none."""

    def cdf(self, x: Any, /) -> Any:
        """Return the CDF; the last axis of `x` runs over the variables."""

    def log_density(self, x: Any, /) -> Any:
        """Return the log density; the last axis of `x` runs over the variables."""

    def quantile(self, p: Any, /) -> Any:
        """Return quantiles; the last axis of `p` runs over the variables."""

    def eti(self, prob: float, /) -> Any:
        """Return the ends of the equal-tailed intervals."""

    def hdi(self, prob: float, /) -> Any:
        """Return the ends of the shortest intervals."""


class Target(Protocol):
    """An exact posterior over named scalar variables."""

    @property
    def labels(self) -> tuple[str, ...]:
        """The variables' names."""

    @property
    def marginals(self) -> Marginals:
        """The variables' exact distributions."""

    def flaws(self, values: Floats) -> list[Finding]:
        """Say where finite (chain, draw, variable) values lie outside the support."""

    def scores(self, values: Floats) -> Scores:
        """Return the normal scores of (chain, draw, variable) values that have no flaw."""


class Suspect(NamedTuple):
    """The posterior that a fault would give, and how many of its numbers come from the draws."""

    cause: Cause
    target: Target
    fitted: int = 0


def locate(
    bad: NDArray[np.bool_], what: str, values: Floats, labels: tuple[str, ...], hint: str = ""
) -> list[Finding]:
    """Describe the first of the `bad` entries, over (chain, draw) or (chain, draw, variable)."""
    if not bad.any():
        return []
    first = np.unravel_index(bad.argmax(), bad.shape)
    variable = f", {labels[first[2]]}" if bad.ndim == 3 else ""
    count = int(bad.sum())
    text = (
        f"{what}: {count:,}. The first is {values[first]:.10g} at chain {first[0]}, "
        f"draw {first[1]}{variable} (counting from 0). {hint}"
    )
    return [Finding(Kind.INVALID_DRAWS, "draws", 0.0, text.strip(), count, Unit.COUNT)]


def blocks(rows: int, size: int) -> list[slice]:
    """Split rows of `size` values into blocks that fit the processor's cache."""
    step = max(1, _BLOCK_VALUES // size)
    return [slice(start, start + step) for start in range(0, rows, step)]
