"""The difference of two log densities of the same quantities, and whether it is a constant."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from conjucheck.base.arrays import Floats
from conjucheck.equivalence.pushforward import Pushforward
from conjucheck.equivalence.sides import Values

# A constant that was typed as float32 is off by 6e-8 of itself, and so are the terms that have it.
_SINGLE = 1e-6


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

    def take(self, rows: np.ndarray | slice | int) -> "Gaps":
        """Return some of the points."""
        return Gaps(*(each[rows] for each in self))

    @np.errstate(invalid="ignore")
    def beyond(self, other: "Gaps") -> Floats:
        """Return how far the difference is from the other's, or 0 if rounding could explain it."""
        stray = np.abs(self.values - other.values)
        allowed = self.errors + other.errors + _SINGLE * (1 + np.abs(self.second - other.second))
        return np.where((stray > allowed) | np.isinf(stray), stray, 0)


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
        found = []
        errors = np.zeros(1)
        for side, own in ((self.first, values), (self.second, others or values)):
            logs = side(own)
            found.append(logs.values)
            errors = errors + np.nan_to_num(logs.errors, posinf=0)
            if not len(side.role.nuisance):
                # The last digits of the values show how many the density has lost.
                nudged = {name: _nudged(each) for name, each in own.items()}
                change = side.at(side.locate(nudged, side.locate(own))).values - logs.values
                errors = errors + 4 * np.nan_to_num(np.abs(change), posinf=0)
        return Gaps(found[0], found[1], errors)


def _nudged(values: Floats) -> Floats:
    signs = np.random.default_rng(0).choice([-1, 1], values.shape)
    return np.where(values == np.rint(values), values, values * (1 + 4e-16 * signs))
