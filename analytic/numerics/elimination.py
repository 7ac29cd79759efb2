"""Cholesky factors of many matrices with one sparse pattern, all at once.

Rows that share no entry are eliminated together, level by level, and what remains is dense. That
suits multilevel models, whose groups are such rows, and series, of which every other row is one.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri
from scipy.sparse import csr_array, eye_array, tril

from conjucheck.base.arrays import Floats, Indices

# A dense block of this size costs less than another level.
_SMALL = 12


class _Level(NamedTuple):
    """Rows that are eliminated together. An edge joins one of them to a row that remains."""

    rows: Indices
    diagonals: Indices
    owners: Indices
    others: Indices
    edges: Indices
    # Each ordered pair of one row's edges, and the entry that joins their other ends.
    firsts: Indices
    seconds: Indices
    joins: Indices
    # The pairs that update the lower triangle, and the entries that they update.
    lower: Indices
    targets: Indices
    # These sum pairs by target and by first edge, and edges by owner and by other end.
    by_target: csr_array
    by_first: csr_array
    by_owner: csr_array
    by_other: csr_array


class Pattern:
    """The entries of a lower triangle that may not be 0, and an order in which to eliminate them.

    The rows that are `kept` stay in the dense part, so that their covariances are known.
    """

    def __init__(self, size: int, rows: Indices, columns: Indices, kept: Indices) -> None:
        self.size = size
        graph = csr_array((np.ones(len(rows)), (rows, columns)), (size, size))
        graph = graph + graph.T + eye_array(size)
        filled = graph
        is_left = np.ones(size, dtype=bool)
        eliminated = []
        while len(chosen := _independent(graph, is_left, kept)):
            is_left[chosen] = False
            left = eye_array(size, format="csr").multiply(is_left).tocsr()
            neighbours = graph[chosen] @ left
            neighbours.eliminate_zeros()
            eliminated.append((chosen, neighbours))
            graph = (left @ graph @ left + neighbours.T @ neighbours).sign()
            graph.eliminate_zeros()
            filled = filled + graph
        self.core = np.flatnonzero(is_left)
        entries = tril(filled).tocoo()
        dense = self._key(self.core[:, None], self.core)
        self._keys = np.union1d(self._key(entries.row, entries.col), dense)
        self.given = self._entry(rows, columns)
        self.dense = self._keys.searchsorted(dense)
        self.diagonal = self._entry(np.arange(size), np.arange(size))
        self.levels = [self._level(*each) for each in eliminated]
        self.entries = len(self._keys)
        self.work = self.entries + self.dense.size + sum(len(each.joins) for each in self.levels)

    def _key(self, rows: Indices, columns: Indices) -> Indices:
        return np.maximum(rows, columns).astype(np.intp) * self.size + np.minimum(rows, columns)

    def _entry(self, rows: Indices, columns: Indices) -> Indices:
        return self._keys.searchsorted(self._key(rows, columns))

    def _level(self, rows: Indices, neighbours: csr_array) -> _Level:
        owners, others = neighbours.nonzero()
        by_owner = _summing(owners, len(rows))
        firsts, seconds = (by_owner.T @ by_owner).nonzero()
        joins = self._entry(others[firsts], others[seconds])
        lower = np.flatnonzero(others[firsts] >= others[seconds])
        targets, places = np.unique(joins[lower], return_inverse=True)
        return _Level(
            *(rows, self.diagonal[rows], owners, others, self._entry(rows[owners], others)),
            *(firsts, seconds, joins, lower, targets),
            by_target=_summing(places, len(targets)),
            by_first=_summing(firsts, len(owners)),
            by_owner=by_owner,
            by_other=_summing(others, self.size),
        )


def _summing(groups: Indices, count: int) -> csr_array:
    """Return the matrix that sums rows by their group."""
    size = len(groups)
    return csr_array((np.ones(size), (groups, np.arange(size))), (count, size))


def _independent(graph: csr_array, is_left: np.ndarray, kept: Indices) -> Indices:
    """Choose rows with few entries, no two of which share one. None means that it does not pay."""
    left = int(is_left.sum())
    degrees = np.diff(graph.indptr)
    is_free = is_left & (degrees < max(left / 4, 5))
    is_free[kept] = False
    if left <= _SMALL or not is_free.any():
        return np.empty(0, dtype=np.intp)
    is_free &= degrees <= 2 * degrees[is_free].min() + 2
    chosen = []
    for row in np.argsort(degrees, kind="stable").tolist():
        if is_free[row]:
            chosen.append(row)
            is_free[graph.indices[graph.indptr[row] : graph.indptr[row + 1]]] = False
    return np.sort(chosen) if len(chosen) >= min(4, left / 20) else np.empty(0, dtype=np.intp)


class Factors:
    """``Q = L L'`` for each column of entries. Vectors have the shape (matrix, row).

    A matrix that is not positive definite gives NaN.
    """

    @np.errstate(all="ignore")
    def __init__(self, pattern: Pattern, entries: Floats) -> None:
        self._pattern = pattern
        values = np.zeros((pattern.entries, entries.shape[1]))
        values[pattern.given] = entries
        diagonal = values[pattern.diagonal]
        self._roots = np.empty_like(diagonal)
        self._ratios = []
        for level in pattern.levels:
            pivots, edges = values[level.diagonals], values[level.edges]
            ratios = edges / pivots[level.owners]
            products = ratios[level.firsts[level.lower]] * edges[level.seconds[level.lower]]
            values[level.targets] -= level.by_target @ products
            self._roots[level.rows] = np.sqrt(pivots)
            self._ratios.append(ratios)
        self._inverses = _inverse_factors(np.moveaxis(values[pattern.dense], 2, 0))
        self._roots[pattern.core] = 1 / self._inverses.diagonal(axis1=1, axis2=2).T
        self.log_determinant: Floats = 2 * np.log(self._roots).sum(axis=0)
        # The least share of a diagonal entry that is left, which says how many digits are lost.
        self.least_pivot: Floats = (self._roots**2 / diagonal).min(axis=0)

    def forward(self, vectors: Floats) -> Floats:
        """Multiply by the inverse of L."""
        core = self._pattern.core
        found = vectors.T.copy()
        for level, ratios in zip(self._pattern.levels, self._ratios, strict=True):
            found -= level.by_other @ (ratios * found[level.rows][level.owners])
            found[level.rows] /= self._roots[level.rows]
        found[core] = np.matvec(self._inverses, found[core].T).T
        return found.T

    def colour(self, white: Floats) -> Floats:
        """Multiply by the inverse of L', which gives standard normals the precision Q."""
        core = self._pattern.core
        found = white.T.copy()
        found[core] = np.vecmat(white[:, core], self._inverses).T
        for level, ratios in zip(self._pattern.levels[::-1], self._ratios[::-1], strict=True):
            pull = level.by_owner @ (ratios * found[level.others])
            found[level.rows] = found[level.rows] / self._roots[level.rows] - pull
        return found.T

    def whiten(self, vectors: Floats) -> Floats:
        """Undo `colour`."""
        core = self._pattern.core
        given = np.ascontiguousarray(vectors.T)
        found = np.empty_like(given)
        for level, ratios in zip(self._pattern.levels, self._ratios, strict=True):
            pull = level.by_owner @ (ratios * given[level.others])
            found[level.rows] = (given[level.rows] + pull) * self._roots[level.rows]
        for place, row in reversed(list(enumerate(core))):
            later = np.vecdot(self._inverses[:, place + 1 :, place], found[core[place + 1 :]].T)
            found[row] = (given[row] - later) * self._roots[row]
        return found.T

    def variances(self) -> Floats:
        """Return the diagonal of the inverse of Q, by the recursion of Takahashi and others."""
        pattern = self._pattern
        inverse = np.zeros((pattern.entries, len(self._inverses)))
        inverse[pattern.dense] = np.moveaxis(self._inverses.mT @ self._inverses, 0, 2)
        for level, ratios in zip(pattern.levels[::-1], self._ratios[::-1], strict=True):
            edges = -(level.by_first @ (inverse[level.joins] * ratios[level.seconds]))
            inverse[level.edges] = edges
            explained = level.by_owner @ (ratios * edges)
            inverse[level.diagonals] = self._roots[level.rows] ** -2 - explained
        return inverse[pattern.diagonal].T

    def variances_of(self, rows: Indices, matrix: Floats) -> Floats:
        """Return the variances of a matrix times some of the rows that were kept."""
        columns = self._inverses[:, :, self._pattern.core.searchsorted(rows)]
        return np.square(columns @ matrix.T).sum(axis=1)


def _inverse_factors(matrices: Floats) -> Floats:
    inverses = np.full(matrices.shape, np.nan)
    # NumPy's batched routine would refuse them all for one that is not definite.
    for inverse, matrix in zip(inverses, matrices, strict=True) if matrices.size else ():
        factor, failure = dpotrf(matrix, lower=True)
        if not failure:
            inverse[:] = dtrtri(factor, lower=True, overwrite_c=True)[0]
    return inverses
