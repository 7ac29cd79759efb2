"""The precision matrix of normal coordinates, from as few gradients as its form allows.

In most models it is a short sum of fixed sparse matrices, whose weights depend on the outer
coordinates. A few of its entries then give all the others.
"""

import numpy as np
from scipy.sparse import coo_array, csr_array, tril, vstack

from conjucheck.analytic.numerics.elimination import Pattern
from conjucheck.base.arrays import Floats, Indices, blocks
from conjucheck.base.errors import UnsupportedError
from conjucheck.solving.given import Given

# The density is exactly quadratic, so a long step loses the fewest digits.
_STEP, _STEP_OF_LOGARITHM = 2.0**16, 4.0
_MOST_TERMS = 24
_MOST_ENTRIES = 10_000_000
# As a correlation. Anything smaller is rounding.
_NOTHING = 1e-13
_NOTHING_NEW = 1e-11


class Precision:
    """Learns the matrix at some outer points, and then reads it at any.

    Attributes
    ----------
    origin : ndarray
        The inner point about which gradients are taken.
    pattern : Pattern
    """

    def __init__(self, given: Given, origin: Floats, points: Floats, kept: Indices) -> None:
        self._given = given
        self.origin = origin
        self._kept = kept
        is_logarithm = given.section.chart.is_logarithm[given.section.coordinates[given.inner]]
        self._steps = np.where(is_logarithm, _STEP_OF_LOGARITHM, _STEP)
        self._known: list[coo_array] = []
        self.is_whole = False
        for point in points:
            if not self.learn(point) and self._known:
                break
        if not self._known:
            raise UnsupportedError("The model's gradient is not finite where its density is.")
        self.plan()

    def learn(self, outer: Floats) -> bool:
        """Measure the whole matrix at one point, and tell whether it was of a new form."""
        if self.is_whole:
            return False
        matrix = self._measured(outer)
        if not np.isfinite(matrix.data).all():
            return False
        self._known.append(matrix)
        pivots, _ = self._basis(*self._entries())
        if len(pivots) < len(self._known) > 1:
            self._known.pop()
            return False
        self.is_whole = (
            len(pivots) >= min(_MOST_TERMS, len(self.origin) / 2) and len(self._known) > 1
        )
        return True

    def _measured(self, outer: Floats) -> coo_array:
        size = len(self.origin)
        parts = []
        for rows in blocks(size, size):
            _, slopes = self._slopes(outer[None], np.arange(size)[rows])
            parts.append(csr_array(slopes[0]))
            if sum(part.nnz for part in parts) > _MOST_ENTRIES:
                raise UnsupportedError(
                    f"The precision matrix of {size:,} normal parameters has more than "
                    f"{_MOST_ENTRIES:,} entries, which is past the limit."
                )
        matrix = coo_array(tril(vstack(parts)))
        roots = np.sqrt(np.abs(matrix.diagonal()))
        matrix.data[np.abs(matrix.data) < _NOTHING * roots[matrix.row] * roots[matrix.col]] = 0
        matrix.eliminate_zeros()
        return matrix

    def _slopes(self, outer: Floats, moved: Indices) -> tuple[Floats, Floats]:
        """Return the gradient at the origin, and the matrix's rows for the moved coordinates."""
        given = self._given
        inner = np.tile(self.origin, (len(moved) + 1, 1))
        inner[np.arange(1, len(inner)), moved] += self._steps[moved]
        gradients = given.section.gradient(given.joined(outer[:, None], inner))[:, given.inner]
        gradients = gradients.reshape(len(outer), *inner.shape)
        return gradients[:, 0], (gradients[:, :1] - gradients[:, 1:]) / self._steps[moved, None]

    def _entries(self) -> tuple[Indices, Indices]:
        """Return the rows and the columns of the diagonal, and of every entry that was seen."""
        size = len(self.origin)
        keys = [each.row.astype(np.intp) * size + each.col for each in self._known]
        return np.divmod(np.unique(np.concatenate([np.arange(size) * (size + 1), *keys])), size)

    def _basis(self, rows: Indices, columns: Indices) -> tuple[list[int], Floats]:
        """Return some entries, and for each the matrix in which it is 1 and the others are 0."""
        pivots: list[int] = []
        basis = np.empty((0, len(rows)))
        for matrix in self._known:
            roots = np.sqrt(np.abs(matrix.diagonal())) + 1e-150
            units = roots[rows] * roots[columns]
            entries = matrix.tocsr()[rows, columns]
            rest = entries - entries[pivots] @ basis
            rounding = np.abs(entries[pivots]) @ np.abs(basis) + units
            rest[np.abs(rest) < _NOTHING * rounding] = 0
            pivot = int(np.argmax(np.abs(rest) / rounding))
            if abs(rest[pivot]) > _NOTHING_NEW * rounding[pivot]:
                rest /= rest[pivot]
                reduced = basis - np.outer(basis[:, pivot], rest)
                reduced[np.abs(reduced) < _NOTHING * np.abs(basis)] = 0
                basis = np.vstack([reduced, rest])
                pivots.append(pivot)
        return pivots, basis

    def plan(self) -> None:
        """Choose the entries to measure, and how to factor the matrix, from all that was learnt."""
        rows, columns = self._entries()
        self.pattern = Pattern(len(self.origin), rows, columns, self._kept)
        self._terms = None
        if not self.is_whole:
            pivots, self._terms = self._basis(rows, columns)
            rows, columns = rows[pivots], columns[pivots]
        self._moved, self._places = np.unique(rows, return_inverse=True)
        self._columns = columns
        self.work = self.pattern.work + (len(self._moved) + 1) * self._given.section.size

    def at(self, outer: Floats) -> tuple[Floats, Floats]:
        """Return the gradient at the origin, and the entries in the shape (entry, point)."""
        gradients, slopes = self._slopes(outer, self._moved)
        entries = slopes[:, self._places, self._columns].T
        return gradients, entries if self._terms is None else self._terms.T @ entries
