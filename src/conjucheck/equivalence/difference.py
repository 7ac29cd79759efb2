"""The difference of two log densities of the same quantities, and whether it is a constant."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from conjucheck.base.arrays import Floats
from conjucheck.core.density import INVISIBLE
from conjucheck.equivalence.pushforward import Pushforward
from conjucheck.equivalence.sides import Values

# A constant that was typed as float32 is off by 6e-8 of itself, and so are the terms that have it.
_SINGLE = 1e-6
# The first point with so small an error is the one that the others are set beside.
_PRECISE = 1e-7


class Gaps(NamedTuple):
    """Both log densities at some points, and how far their difference may be off."""

    first: Floats
    second: Floats
    errors: Floats

    @property
    def values(self) -> Floats:
        """The first less the second: infinite where only one has a density, or NaN for neither."""
        with np.errstate(invalid="ignore"):
            return self.first - self.second

    @property
    def strays(self) -> Floats:
        """How far each difference is from that at a precise point, beyond rounding."""
        has_both = np.isfinite(self.values)
        if not has_both.any():
            return np.where(np.isinf(self.values) & (self.errors < INVISIBLE), np.inf, 0)
        errors = np.where(has_both, np.clip(self.errors, _PRECISE, 1e300), np.inf)
        return self.beyond(self.take(int(errors.argmin())))

    def take(self, rows: np.ndarray | slice | int) -> "Gaps":
        """Return some of the points."""
        return Gaps(*(each[rows] for each in self))

    @np.errstate(invalid="ignore")
    def beyond(self, other: "Gaps") -> Floats:
        """Return how far the difference is from the other's, or 0 if rounding could explain it."""
        stray = np.abs(self.values - other.values)
        allowed = self.errors + other.errors + _SINGLE * (1 + np.abs(self.second - other.second))
        is_one_sided = np.isinf(stray) & (self.errors < INVISIBLE)
        return np.where((stray > allowed) & np.isfinite(stray) | is_one_sided, stray, 0)


@dataclass(frozen=True, eq=False)
class Difference:
    """The first side is the user's model."""

    first: Pushforward
    second: Pushforward

    @property
    def is_integrated(self) -> bool:
        """Whether each point costs an integral."""
        return bool(len(self.first.role.nuisance) + len(self.second.role.nuisance))

    @np.errstate(invalid="ignore")
    def __call__(self, values: Values, others: Values | None = None) -> Gaps:
        """Evaluate both, the second at `others` if those are given."""
        pair = self.first, self.second
        wanted = values, others or values
        points = [side.locate(own) for side, own in zip(pair, wanted, strict=True)]
        found = []
        errors = np.zeros(1)
        for at, side in enumerate(pair):
            if len(side.role.nuisance):
                logs = side.integrated(wanted[at], points[at])
            else:
                logs = side.at(points[at])
                # How many digits the density has lost shows at the values that the other reached.
                reached = wanted[at] if others else pair[1 - at].reached(points[1 - at], values)
                nudged = {name: _nudged(own) for name, own in reached.items()}
                change = np.abs(side.at(side.locate(nudged, points[at])).values - logs.values)
                logs = logs._replace(errors=logs.errors + 2 * change)
            found.append(logs.values)
            errors = errors + np.where(np.isfinite(logs.values), logs.errors, 0)
        return Gaps(found[0], found[1], errors)


def _nudged(values: Floats) -> Floats:
    signs = np.random.default_rng(0).choice([-1, 1], values.shape)
    return np.where(values == np.rint(values), values, values * (1 + 1e-15 * signs))
