"""Choose the fewest shared quantities that fix all the others, and see what each model has left."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from conjucheck.base.arrays import Floats, Indices
from conjucheck.base.errors import UnsupportedError, listing
from conjucheck.equivalence.sides import Side, slopes_of, stacked

# Each point costs a dense decomposition of this size.
MOST_REWRITTEN = 2000
# A direction that is this small, beside unit rows and columns, is the error of the differences.
_NEGLIGIBLE = 1e-6
# A step is lengthened until it moves one of the first few quantities by this share of its size.
_PROBED, _LEAST_RISE, _MOST_GROWTH = 4, 1e-8, 1000


class Role(NamedTuple):
    """What one model's coordinates outside the common variables do.

    The `pivots` fix the rewritten quantities. The `nuisance` is left over, and is integrated out.
    It `is_tied` if those quantities depend on it as well. `steps` serve for differences along the
    pivots.
    """

    pivots: Indices
    nuisance: Indices
    is_tied: bool
    steps: Floats


class Basis(NamedTuple):
    """`common` quantities are free variables of both models, and `rewritten` ones are not.

    A quantity is `lopsided` if it has more freedom, given those before it, in one model.
    """

    common: list[str]
    rewritten: list[str]
    lopsided: list[str]
    roles: tuple[Role, ...]

    @property
    def names(self) -> list[str]:
        """All the quantities of the basis."""
        return [*self.common, *self.rewritten]


def basis_of(sides: Sequence[Side], points: Sequence[Floats], names: Sequence[str]) -> Basis:
    """Return the basis, judged at one typical point of each side."""
    common = _common(sides, names)
    rests = [
        np.setdiff1d(np.arange(side.chart.dim), side.coordinates_of(side.stated_by(common)))
        for side in sides
    ]
    others = [name for name in names if name not in common]
    if others and (count := max(map(len, rests))) > MOST_REWRITTEN:
        raise UnsupportedError(
            f"{count:,} parameters are written differently in the two, and the limit for those is "
            f"{MOST_REWRITTEN:,}."
        )
    # Those that are free somewhere are what a user knows, and need no search in that model.
    others.sort(
        key=lambda name: (
            -sum(side.links[name].name in side.numbers for side in sides),
            len(sides[0].links[name].places),
        )
    )
    spans = [_Span(*each, others) for each in zip(sides, points, rests, strict=True)]
    rewritten, lopsided = [], []
    for name in others:
        gains = [span.gain(name) for span in spans]
        if any(map(len, gains)):
            rewritten.append(name)
            for span, gain in zip(spans, gains, strict=True):
                span.rows = np.vstack([span.rows, gain])
        if len(gains[0]) != len(gains[1]):
            lopsided.append(name)
    return Basis(common, rewritten, lopsided, tuple(span.role(common, rewritten) for span in spans))


def _common(sides: Sequence[Side], names: Sequence[str]) -> list[str]:
    def is_stated(side: Side, name: str, among: Sequence[str]) -> bool:
        own = side.links[name].name
        is_alone = sum(side.links[other].name == own for other in names) == 1
        return is_alone and side.numbers.get(own) in side.stated_by(among)

    kept = list(names)
    while len(found := [n for n in kept if all(is_stated(side, n, kept) for side in sides)]) < len(
        kept
    ):
        kept = found
    return kept


class _Span:
    """The directions of one model's other coordinates that the chosen quantities see."""

    def __init__(self, side: Side, x: Floats, rest: Indices, names: Sequence[str]) -> None:
        self._side = side
        self._x = x[None]
        self._rest = rest
        self.rows = np.empty((0, len(rest)))
        self._noise = 0.0
        is_discrete = side.chart.is_discrete[rest]
        self._steps = np.where(is_discrete, 1, 1e-4 * (1 + np.abs(x[rest])))
        if len(rest) and names:
            # Beside a large constant, a short step moves only the last digits.
            rises, sizes = self._rises(names[:_PROBED])
            largest = (np.abs(rises) / (sizes[:, None] + 1e-300)).max(axis=0)
            growth = np.clip(_LEAST_RISE / (largest + 1e-300), 1, _MOST_GROWTH)
            self._steps *= np.where(is_discrete | (largest == 0), 1, growth)

    def _rises(self, names: Sequence[str]) -> tuple[Floats, Floats]:
        """Return how far a step along each coordinate moves each entry, and the entries' sizes."""
        slopes = slopes_of(self._side, self._x, names, self._rest, self._steps)[0]
        sizes = np.abs(stacked(self._side.values(self._x, names), names, 1)[0])
        return np.nan_to_num(slopes) * self._steps, sizes

    def gain(self, name: str) -> Floats:
        """Return orthonormal rows for what a quantity sees beyond the chosen ones."""
        if len(self.rows) == len(self._rest):
            return self.rows[:0]
        rises, sizes = self._rises([name])
        lengths = np.linalg.norm(rises, axis=1)
        moves = lengths > 1e-14 * sizes  # the others differ only by rounding
        slopes = rises[moves] / lengths[moves, None]
        noise = 1e-15 * np.linalg.norm(sizes[moves] / lengths[moves])
        slopes -= slopes @ self.rows.T @ self.rows
        _, strengths, rows = np.linalg.svd(slopes, full_matrices=False)
        found = rows[strengths > max(_NEGLIGIBLE, noise + self._noise)]
        self._noise += noise * bool(len(found))
        return found

    def role(self, common: Sequence[str], rewritten: Sequence[str]) -> Role:
        """Split the coordinates. Stated variables are pivots first, and then the largest."""
        side, rest = self._side, self._rest
        if len(self.rows) in (0, len(rest)):
            is_pivot = np.full(len(rest), len(self.rows) > 0)
        else:
            is_stated = np.isin(rest, side.coordinates_of(side.stated_by([*common, *rewritten])))
            sizes = np.bincount(side.chart.owners)[side.chart.owners[rest]]
            order = np.lexsort((-sizes, ~is_stated, side.chart.is_discrete[rest]))
            is_pivot = np.isin(np.arange(len(rest)), _independent(self.rows, order))
        if side.chart.is_discrete[rest[is_pivot]].any():
            names = side.chart.names_of(rest[is_pivot & side.chart.is_discrete[rest]])
            raise UnsupportedError(
                f"The discrete {listing(names)} of {side.title} is written differently in the "
                "other. Give it the same name and values in both."
            )
        is_tied = bool(np.any(np.abs(self.rows[:, ~is_pivot]) > _NEGLIGIBLE))
        return Role(rest[is_pivot], rest[~is_pivot], is_tied, self._steps[is_pivot])


def _independent(rows: Floats, order: Indices) -> list[int]:
    """Return the first columns, in this order, that are independent of those before them."""
    left = rows.copy()
    found: list[int] = []
    for column in order.tolist():
        length = np.linalg.norm(left[:, column])
        if length > 100 * _NEGLIGIBLE and len(found) < len(rows):
            unit = left[:, column] / length
            left -= np.outer(unit, unit @ left)
            found.append(column)
    return found
