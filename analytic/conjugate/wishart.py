"""The normal-Wishart distribution. The columns are mu, and the upper triangle of the precision."""

import math
from functools import cached_property

import numpy as np
from scipy import special

from conjucheck.analytic.distributions.gamma import Gamma
from conjucheck.analytic.distributions.marginals import Continuous
from conjucheck.analytic.distributions.student import StudentT
from conjucheck.analytic.numerics.special import exp_rest, log_gamma_rest, log_normal, log_sum_exp
from conjucheck.base.arrays import Floats, Indices, blocks


class NormalWishartDistribution:
    """precision ~ Wishart(dof, inverse of scatter), and mu ~ N(mean, inverse of size x precision).

    `rows` is any matrix whose cross product is the scatter matrix.
    """

    def __init__(self, mean: Floats, size: float, dof: float, rows: Floats) -> None:
        self.mean = mean
        self.size = size
        self.dof = dof
        # An upper triangular root, because its inverse then gives the Cholesky factor of the scale.
        flipped = np.linalg.qr(rows[:, ::-1], mode="r")
        self.root = (flipped * np.sign(np.diag(flipped))[:, None]).T[::-1, ::-1].copy()
        self._factor = np.triu(np.linalg.inv(self.root)).T
        self._chi_squared = Gamma((dof - np.arange(len(mean))) / 2, 0.5)

    def update(self, x: Floats) -> "NormalWishartDistribution":
        """Return the posterior after these rows of observations."""
        average = x.mean(axis=0)
        size = self.size + len(x)
        gap = math.sqrt(self.size * len(x) / size) * (average - self.mean)
        mean = self.mean + len(x) / size * (average - self.mean)
        rows = np.vstack([self.root.T, x - average, gap])
        return NormalWishartDistribution(mean, size, self.dof + len(x), rows)

    @property
    def log_normaliser(self) -> float:
        """The log of the integral of the density's kernel, but for a power of pi."""
        count = len(self.mean)
        log_root = np.log(np.diag(self.root)).sum()
        gammas = special.multigammaln(self.dof / 2, count)
        return float(gammas - self.dof * log_root - count / 2 * math.log(self.size))

    @cached_property
    def marginals(self) -> tuple[Continuous, Continuous]:
        """The marginals of mu, and of the precision's upper triangle."""
        dof = self.dof - len(self.mean) + 1
        spread = np.linalg.norm(self.root, axis=1) / math.sqrt(self.size * dof)
        scale = self._factor @ self._factor.T
        return StudentT(dof, self.mean, spread), _WishartEntries(self.dof, scale)

    def draw(self, size: int, rng: np.random.Generator) -> Floats:
        """Return independent points, by Bartlett's decomposition."""
        count = len(self.mean)
        bartlett = np.tril(rng.standard_normal((size, count, count)))
        bartlett[:, range(count), range(count)] = np.sqrt(self._chi_squared.draw(size, rng))
        factor = self._factor @ bartlett
        white = rng.standard_normal((size, count, 1)) / math.sqrt(self.size)
        mu = self.mean + np.linalg.solve(factor.mT, white)[..., 0]
        return np.hstack([mu, (factor @ factor.mT)[:, *np.triu_indices(count)]])

    def _parts(self, points: Floats) -> tuple[Floats, Floats, Floats]:
        """Return the Cholesky factor's diagonal, Bartlett's chi-squares, and the normals."""
        count = len(self.mean)
        factor = _cholesky(points[:, count:], count)
        bartlett = self.root.T @ factor
        mu = math.sqrt(self.size) * np.einsum("pij,pi->pj", factor, points[:, :count] - self.mean)
        normals = np.hstack([bartlett[:, *np.tril_indices(count, -1)], mu])
        return np.diagonal(factor, 0, 1, 2), np.diagonal(bartlett, 0, 1, 2) ** 2, normals

    def log_density(self, points: Floats) -> Floats:
        """Return the normalised log density."""
        count = len(self.mean)
        diagonal, squares, normals = self._parts(points)
        log_jacobian = (count + 1) * np.log(np.diag(self.root)).sum()
        log_jacobian += count / 2 * np.log(self.size)
        log_jacobian += np.log(diagonal).sum(axis=1) - np.log(squares) @ np.arange(count)[::-1] / 2
        chi_squared = self._chi_squared.log_density(squares).sum(axis=1)
        return chi_squared + log_normal(normals) + log_jacobian

    def whiten(self, points: Floats, scores: Floats) -> Floats:
        """Score the diagonal of Bartlett's factor, the entries below it, and mu given both."""
        _, squares, normals = self._parts(points)
        valid = np.isfinite(squares)
        chi = np.where(valid, self._chi_squared.score(np.where(valid, squares, 1)), np.nan)
        return np.hstack([chi, normals])


def _cholesky(triangles: Floats, count: int) -> Floats:
    """Factor many matrices, with NaN for one that is not positive definite. NumPy would raise."""
    factor = np.zeros((len(triangles), count, count))
    factor.mT[:, *np.triu_indices(count)] = triangles
    for at in range(count):
        factor[:, at:, at] -= np.einsum("pik,pk->pi", factor[:, at:, :at], factor[:, at, :at])
        factor[:, at:, at] /= np.sqrt(factor[:, at, at, None])
    return factor


class _WishartEntries(Continuous):
    """Each entry is ``plus * A - minus * B``, for independent Gamma variables of shape dof / 2.

    At a positive value, its CDF is that of A averaged over B, and the other way round below 0. That
    is smooth in the log of B however strong the correlation, so the trapezoid rule is exact to
    about 1e-12.
    """

    def __init__(self, dof: float, scale: Floats) -> None:
        rows, columns = np.triu_indices(len(scale))
        product = np.sqrt(np.diag(scale)[rows]) * np.sqrt(np.diag(scale)[columns])
        self._shape = shape = dof / 2
        self._plus = plus = product + scale[rows, columns]
        self._minus = minus = np.where(rows == columns, 0, product - scale[rows, columns])
        ends = max(special.gammaincinv(shape, 1e-17), 1e-300), special.gammainccinv(shape, 1e-17)
        first, last = np.log(np.divide(ends, shape))
        offsets = np.arange(first, last, min(0.2, 0.4 / math.sqrt(shape)))
        self._nodes = shape * np.exp(offsets)
        self._logs = -shape * exp_rest(offsets)
        self._logs -= log_sum_exp(self._logs)
        square = plus**2 + minus**2
        kurtosis = 6 / shape * ((plus**2 / square) ** 2 + (minus**2 / square) ** 2)
        lowest = np.where(rows == columns, 0, -np.inf)
        super().__init__((dof * scale[rows, columns], shape * square, kurtosis), (lowest, np.inf))

    def _arguments(self, x: Floats, columns: Indices) -> tuple[Floats, Floats]:
        """Return where the leading variable must stand at each node, and its multiplier."""
        both = np.array([self._plus[columns], self._minus[columns]])
        leading, other = np.where(x >= 0, both, both[::-1])[..., None]
        return (np.abs(x)[:, None] + other * self._nodes) / leading, leading

    def _score(self, x: Floats, columns: Indices) -> Floats:
        found = np.empty(len(x))
        weights = np.exp(self._logs)
        for rows in blocks(len(x), len(weights)):
            at, _ = self._arguments(x[rows], columns[rows])
            own = special.ndtri(np.minimum(special.gammainc(self._shape, at) @ weights, 1))
            far = own > 3
            own[far] = -special.ndtri(special.gammaincc(self._shape, at[far]) @ weights)
            found[rows] = own
        return np.where(x >= 0, found, -found)

    def _log_density(self, x: Floats, columns: Indices) -> Floats:
        found = np.empty(len(x))
        shape = self._shape
        for rows in blocks(len(x), len(self._nodes)):
            at, leading = self._arguments(x[rows], columns[rows])
            at = np.clip(at, 1e-300, 1e300)
            logs = -shape * exp_rest(np.log(at / shape)) - np.log(at * leading)
            found[rows] = log_sum_exp(logs + self._logs) - log_gamma_rest(np.array(shape))
        return found
