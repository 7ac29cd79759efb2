"""The posterior of a normal linear regression. The columns are the coefficients, and then sigma."""

import math
from abc import ABC, abstractmethod
from functools import cached_property
from typing import NamedTuple

import numpy as np

from conjucheck.analytic.distributions.marginals import Continuous
from conjucheck.analytic.distributions.student import StudentT
from conjucheck.analytic.integrated.scale import ScalePosterior
from conjucheck.analytic.integrated.scale_priors import ScalePrior
from conjucheck.analytic.numerics.special import LOG_ROOT_TWO_PI, log_normal
from conjucheck.base.arrays import Floats, Points, blocks, library_of

# A column this close to a combination of the others, for its size, is one but for rounding.
# Longley's come within 2e-5.
COLLINEAR = 1e-13
# Rounding leaves a residual of up to a tenth of this share of the terms that cancel in a fit.
_CANCELLED = 3e-15


class Reduced(NamedTuple):
    """All that the posterior needs of the data: the square triangle of the QR of ``[X y]``.

    The normal equations would square the condition number, and lose four digits on Longley's data.
    """

    triangle: Floats
    rows: int

    @classmethod
    def of(cls, predictors: Floats, y: Floats) -> "Reduced":
        """Reduce the data a block of rows at a time, so that they are never copied whole."""
        size = predictors.shape[1] + 1
        reduced = cls(np.zeros((size, size)), 0)
        for rows in blocks(len(y), min(size, 50)):
            reduced = reduced.stacked(np.column_stack([predictors[rows], y[rows]]))
        return reduced._replace(rows=len(y))

    def stacked(self, rows: Floats) -> "Reduced":
        """Add rows to the least-squares problem, without counting them as observations."""
        return self._replace(triangle=np.linalg.qr(np.vstack([self.triangle, rows]), mode="r"))

    @property
    def rank(self) -> int:
        """The number of linearly independent predictors."""
        root = self.triangle[:-1, :-1]
        sizes = np.linalg.norm(root, axis=0)
        return int(np.linalg.matrix_rank(root / np.where(sizes > 0, sizes, 1), rtol=COLLINEAR))

    def is_rounding(self, residual: float) -> bool:
        """Tell whether a residual of this length is all that an exact fit would leave."""
        root, response = self.triangle[:-1, :-1], self.triangle[:, -1]
        sizes = np.linalg.norm(root, axis=0)
        # Under a predictor with a large offset, these terms are far larger than y.
        terms = np.linalg.lstsq(root / np.where(sizes > 0, sizes, 1), response[:-1], COLLINEAR)[0]
        floor = max(COLLINEAR * np.linalg.norm(response), _CANCELLED * np.abs(terms).sum())
        return bool(residual <= floor)


class RegressionPosterior(ABC):
    """Given sigma, the coefficients are normal, and `_white` makes them standard normal."""

    sigma: ScalePosterior
    sigma_prior: ScalePrior
    description = "Given sigma, beta is normal. The distribution of sigma comes from one integral."

    @property
    @abstractmethod
    def beta(self) -> Continuous:
        """The marginal posterior of each coefficient."""

    @abstractmethod
    def _white(self, beta: Points, sigma: Points) -> Points: ...

    @abstractmethod
    def _coloured(self, white: Floats, sigma: Floats) -> Floats: ...

    @abstractmethod
    def _log_volume(self, sigma: Floats) -> Floats:
        """Return the log determinant of `_coloured`."""

    @abstractmethod
    def log_kernel(self, beta: Points, sigma: Points) -> Points:
        """Return the log of the likelihood times the coefficients' prior, up to a constant.

        `sigma` has a last axis of length 1, here and below.
        """

    @abstractmethod
    def kernel_gradient(self, beta: Floats, sigma: Floats) -> tuple[Floats, Floats]:
        """Return the gradient of `log_kernel` by the coefficients, and by the log of sigma."""

    @property
    def marginals(self) -> tuple[Continuous, Continuous]:
        """The marginals of beta and of sigma."""
        return self.beta, self.sigma

    def draw(self, size: int, rng: np.random.Generator) -> Floats:
        """Return independent points."""
        sigma = self.sigma.draw_scales(size, rng)[:, None]
        white = rng.standard_normal((size, len(self.beta.mean)))
        return np.hstack([self._coloured(white, sigma), sigma])

    def log_density(self, points: Floats) -> Floats:
        """Return the normalised log density."""
        beta, sigma = points[:, :-1], points[:, -1:]
        given = log_normal(self._white(beta, sigma)) - self._log_volume(sigma)
        return self.sigma.log_density(sigma)[:, 0] + given

    def whiten(self, points: Floats, scores: Floats) -> Floats:
        """Return the scores of sigma, and of the coefficients given it."""
        return np.hstack([scores[:, -1:], self._white(points[:, :-1], points[:, -1:])])


class ConjugateRegression(RegressionPosterior):
    """Given sigma, the coefficients' prior is flat, or is normal with an sd proportional to it.

    Parameters
    ----------
    data : Reduced
        With the rows that stand for a normal prior stacked on. It must have full rank.
    dof : int
        The number of observations, less the number of coefficients if their prior is flat.
    sigma_prior : ScalePrior
    shape, scale : float
        The parameters of the inverse gamma prior of the variance, or 0 for the reference prior.
    """

    def __init__(
        self, data: Reduced, dof: int, sigma_prior: ScalePrior, shape: float, scale: float
    ) -> None:
        self._root, self._fitted = data.triangle[:-1, :-1], data.triangle[:-1, -1]
        self._residual, self._dof = float(data.triangle[-1, -1] ** 2), dof
        self.shape, self.scale = shape + dof / 2, scale + self._residual / 2
        self._inverse = np.linalg.inv(self._root)  # by back substitution, as it is triangular
        self.centre = np.linalg.solve(self._root, self._fitted)
        self.sigma_prior = sigma_prior
        typical = math.sqrt(self.scale / self.shape)
        likelihood = _Residuals(dof, self._residual, typical)
        self.sigma = ScalePosterior(sigma_prior, likelihood)
        self.description = (
            f"Normal-inverse-gamma: sigma² is Inverse-gamma({self.shape:g}, {self.scale:.6g}), and "
            f"each beta is Student's t with {2 * self.shape:g} degrees of freedom."
        )
        self.log_determinant = float(np.log(np.abs(np.diag(self._root))).sum())
        self.log_integral = self.sigma.log_evidence + likelihood.constant - self.log_determinant

    @cached_property
    def beta(self) -> Continuous:
        """Student's t distributions."""
        spread = np.linalg.norm(self._inverse, axis=1) * math.sqrt(self.scale / self.shape)
        return StudentT(2 * self.shape, self.centre, spread)

    def _white(self, beta: Points, sigma: Points) -> Points:
        return (beta - self.centre) @ self._root.T / sigma

    def _coloured(self, white: Floats, sigma: Floats) -> Floats:
        return self.centre + sigma * (white @ self._inverse.T)

    def _log_volume(self, sigma: Floats) -> Floats:
        return len(self.centre) * np.log(sigma[:, 0]) - self.log_determinant

    def log_kernel(self, beta: Points, sigma: Points) -> Points:
        """Return the log of the likelihood times the coefficients' prior, up to a constant."""
        squares = (self._white(beta, sigma) ** 2).sum(axis=-1) + self._residual / sigma[..., 0] ** 2
        return -(self._dof + len(self.centre)) * library_of(sigma).log(sigma[..., 0]) - squares / 2

    def kernel_gradient(self, beta: Floats, sigma: Floats) -> tuple[Floats, Floats]:
        """Return the gradient of `log_kernel` by the coefficients, and by the log of sigma."""
        white = self._white(beta, sigma)
        squares = (white**2).sum(axis=-1, keepdims=True) + self._residual / sigma**2
        return -white @ self._root / sigma, squares - self._dof - len(self.centre)


class IndependentRegression(RegressionPosterior):
    """The coefficients have normal priors with this `mean` and `sd`, whatever sigma is.

    In units of those priors, one singular value decomposition makes the coefficients independent
    given any sigma.
    """

    def __init__(self, data: Reduced, mean: Floats, sd: Floats, sigma_prior: ScalePrior) -> None:
        root, fitted, rank = data.triangle[:-1, :-1], data.triangle[:-1, -1], data.rank
        left, self._singular, self._axes = _jacobi_svd(root * sd)
        self._singular[rank:] = 0
        self._seen = left.T @ (fitted - root @ mean)
        self._residual = float(data.triangle[-1, -1] ** 2 + np.sum(self._seen[rank:] ** 2))
        self._seen[rank:] = 0
        if data.is_rounding(math.sqrt(self._residual)):
            self._residual = 0.0
        self._mean, self._sd, self._rows, self.sigma_prior = mean, sd, data.rows, sigma_prior
        typical = math.sqrt(self._residual / max(data.rows - rank, 1)) or 1.0
        residuals = _Residuals(data.rows - rank, self._residual, typical)
        singular, seen = self._singular[:rank], self._seen[:rank]

        def log_likelihood(sigma: Floats) -> Floats:
            variances = sigma[:, None] ** 2 + singular**2
            return residuals(sigma) - (np.log(variances) + seen**2 / variances).sum(axis=1) / 2

        self.sigma = ScalePosterior(sigma_prior, log_likelihood)
        self.log_integral = self.sigma.log_evidence + residuals.constant - rank * LOG_ROOT_TWO_PI

    def _given(self, sigma: Floats) -> tuple[Floats, Floats]:
        """Return the mean and sd along each axis."""
        total = np.hypot(sigma, self._singular)
        return self._singular * self._seen / total**2, sigma / total

    @cached_property
    def beta(self) -> Continuous:
        """Mixtures of normal distributions."""

        def normals(sigma: Floats) -> tuple[Floats, Floats]:
            centre, spread = self._given(sigma[:, None])
            spread = np.sqrt(spread**2 @ self._axes.T**2)
            return self._mean + self._sd * (centre @ self._axes.T), self._sd * spread

        return self.sigma.mixture(normals)

    def _along(self, beta: Points) -> Points:
        return (beta - self._mean) / self._sd @ self._axes

    def _white(self, beta: Points, sigma: Points) -> Points:
        centre, spread = self._given(sigma)
        return (self._along(beta) - centre) / spread

    def _coloured(self, white: Floats, sigma: Floats) -> Floats:
        centre, spread = self._given(sigma)
        return self._mean + self._sd * ((centre + spread * white) @ self._axes.T)

    def _log_volume(self, sigma: Floats) -> Floats:
        return np.log(self._given(sigma)[1]).sum(axis=1) + np.log(self._sd).sum()

    def log_kernel(self, beta: Points, sigma: Points) -> Points:
        """Return the log of the likelihood times the coefficients' prior, up to a constant."""
        along, sigma = self._along(beta), sigma[..., 0]
        misfit = ((self._seen - self._singular * along) ** 2).sum(axis=-1) + self._residual
        squares = misfit / sigma**2 + (along**2).sum(axis=-1)
        return -self._rows * library_of(sigma).log(sigma) - squares / 2

    def kernel_gradient(self, beta: Floats, sigma: Floats) -> tuple[Floats, Floats]:
        """Return the gradient of `log_kernel` by the coefficients, and by the log of sigma."""
        along = self._along(beta)
        errors = self._seen - self._singular * along
        misfit = (errors**2).sum(axis=-1, keepdims=True) + self._residual
        pull = (self._singular * errors / sigma**2 - along) @ self._axes.T / self._sd
        return pull, misfit / sigma**2 - self._rows


class _Residuals:
    """The log likelihood of so many normal residuals, less a `constant` that would swamp it."""

    def __init__(self, count: int, squares: float, typical: float) -> None:
        self._count, self._typical, self._half = count, typical, squares / typical**2 / 2
        self.constant = -count * (math.log(typical) + LOG_ROOT_TWO_PI) - self._half

    def __call__(self, sigma: Floats) -> Floats:
        offset = np.log(sigma / self._typical)
        return -self._count * offset - (self._half * np.expm1(-2 * offset) if self._half else 0)


def _jacobi_svd(matrix: Floats) -> tuple[Floats, Floats, Floats]:
    """Return U, the singular values and V. Jacobi's method is accurate for columns of any size."""
    from scipy.linalg.lapack import dgejsv

    values, left, right, scaling, _, failed = dgejsv(matrix, joba=0, jobr=0, jobt=0, jobp=0)
    if failed:
        raise ArithmeticError("A decomposition did not converge. Please report the data as a bug.")
    return left, values * scaling[0] / scaling[1], right
