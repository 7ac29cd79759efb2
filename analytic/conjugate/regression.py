"""Normal linear regression. Its two forms are each a `NormalGiven` sigma.

The inner columns are the coefficients, and sigma always has a last axis of length 1.
"""

import math
from typing import NamedTuple

import numpy as np

from conjucheck.analytic.distributions.student import StudentT
from conjucheck.analytic.integrated.scale_priors import ScalePrior
from conjucheck.analytic.numerics.special import LOG_ROOT_TWO_PI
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
    def unit_root(self) -> Floats:
        """The predictors' triangle, with each column scaled to a length of 1."""
        root = self.triangle[:-1, :-1]
        sizes = np.linalg.norm(root, axis=0)
        return root / np.where(sizes > 0, sizes, 1)

    @property
    def rank(self) -> int:
        """The number of linearly independent predictors."""
        return int(np.linalg.matrix_rank(self.unit_root, rtol=COLLINEAR))

    def is_rounding(self, residual: float) -> bool:
        """Tell whether a residual of this length is all that an exact fit would leave."""
        response = self.triangle[:, -1]
        # Under a predictor with a large offset, these terms are far larger than y.
        terms = np.linalg.lstsq(self.unit_root, response[:-1], COLLINEAR)[0]
        floor = max(COLLINEAR * np.linalg.norm(response), _CANCELLED * np.abs(terms).sum())
        return bool(residual <= floor)


class ConjugateRegression:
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
        self.sigma_prior = sigma_prior
        self._root = data.triangle[:-1, :-1]
        self._inverse = np.linalg.inv(self._root)  # by back substitution, as it is triangular
        self._centre = np.linalg.solve(self._root, data.triangle[:-1, -1])
        self._spread = np.linalg.norm(self._inverse, axis=1)
        self._log_determinant = float(np.log(np.abs(np.diag(self._root))).sum())
        self._residual = float(data.triangle[-1, -1] ** 2)
        self._power = dof + len(self._centre)
        shape += dof / 2
        scale += self._residual / 2
        typical = math.sqrt(scale / shape)
        self.log_likelihood = _Residuals(dof, self._residual, typical)
        self.log_constant = self.log_likelihood.constant - self._log_determinant
        self.closed_form = StudentT(2 * shape, self._centre, self._spread * typical)
        self.description = (
            f"Normal-inverse-gamma: sigma² is Inverse-gamma({shape:g}, {scale:.6g}), and "
            f"each beta is Student's t with {2 * shape:g} degrees of freedom."
        )

    def moments(self, sigma: Floats) -> tuple[Floats, Floats]:
        """Return the means and the sds of the coefficients."""
        return np.tile(self._centre, (len(sigma), 1)), sigma * self._spread

    def whiten(self, beta: Points, sigma: Points) -> Points:
        """Map the coefficients to independent standard normals."""
        return (beta - self._centre) @ self._root.T / sigma

    def colour(self, white: Floats, sigma: Floats) -> Floats:
        """Undo `whiten`."""
        return self._centre + sigma * (white @ self._inverse.T)

    def log_volume(self, sigma: Floats) -> Floats:
        """Return the log determinant of `colour`."""
        return len(self._centre) * np.log(sigma[:, 0]) - self._log_determinant

    def log_kernel(self, beta: Points, sigma: Points) -> Points:
        """Return the log of the likelihood times the coefficients' prior, up to a constant."""
        squares = (self.whiten(beta, sigma) ** 2).sum(axis=-1) + self._residual / sigma[..., 0] ** 2
        return -self._power * library_of(sigma).log(sigma[..., 0]) - squares / 2

    def kernel_gradient(self, beta: Points, sigma: Points) -> tuple[Points, Points]:
        """Return the gradient of `log_kernel` by the coefficients, and by the log of sigma."""
        white = self.whiten(beta, sigma)
        squares = (white**2).sum(axis=-1, keepdims=True) + self._residual / sigma**2
        return -white @ self._root / sigma, squares - self._power


class IndependentRegression:
    """The coefficients have normal priors with this `mean` and `sd`, whatever sigma is.

    In units of those priors, one singular value decomposition makes the coefficients independent
    given any sigma.
    """

    closed_form = None
    description = "Given sigma, beta is normal. The distribution of sigma comes from one integral."

    def __init__(self, data: Reduced, mean: Floats, sd: Floats, sigma_prior: ScalePrior) -> None:
        self.sigma_prior = sigma_prior
        self._mean = mean
        self._sd = sd
        self._rows = data.rows
        self._rank = rank = data.rank
        root = data.triangle[:-1, :-1]
        left, self._singular, self._axes = _jacobi_svd(root * sd)
        self._singular[rank:] = 0
        self._seen = left.T @ (data.triangle[:-1, -1] - root @ mean)
        self._residual = float(data.triangle[-1, -1] ** 2 + np.sum(self._seen[rank:] ** 2))
        self._seen[rank:] = 0
        if data.is_rounding(math.sqrt(self._residual)):
            self._residual = 0.0
        typical = math.sqrt(self._residual / max(data.rows - rank, 1)) or 1.0
        self._residuals = _Residuals(data.rows - rank, self._residual, typical)
        self.log_constant = self._residuals.constant - rank * LOG_ROOT_TWO_PI

    def log_likelihood(self, sigma: Floats) -> Floats:
        """Return the log likelihood of sigma, less `log_constant`."""
        variances = sigma**2 + self._singular[: self._rank] ** 2
        misfits = np.log(variances) + self._seen[: self._rank] ** 2 / variances
        return self._residuals(sigma) - misfits.sum(axis=1) / 2

    def _given(self, sigma: Floats) -> tuple[Floats, Floats]:
        """Return the mean and sd along each axis."""
        total = np.hypot(sigma, self._singular)
        return self._singular * self._seen / total**2, sigma / total

    def moments(self, sigma: Floats) -> tuple[Floats, Floats]:
        """Return the means and the sds of the coefficients."""
        centre, spread = self._given(sigma)
        spread = np.sqrt(spread**2 @ self._axes.T**2)
        return self._mean + self._sd * (centre @ self._axes.T), self._sd * spread

    def _along(self, beta: Points) -> Points:
        return (beta - self._mean) / self._sd @ self._axes

    def whiten(self, beta: Floats, sigma: Floats) -> Floats:
        """Map the coefficients to independent standard normals."""
        centre, spread = self._given(sigma)
        return (self._along(beta) - centre) / spread

    def colour(self, white: Floats, sigma: Floats) -> Floats:
        """Undo `whiten`."""
        centre, spread = self._given(sigma)
        return self._mean + self._sd * ((centre + spread * white) @ self._axes.T)

    def log_volume(self, sigma: Floats) -> Floats:
        """Return the log determinant of `colour`."""
        return np.log(self._given(sigma)[1]).sum(axis=1) + np.log(self._sd).sum()

    def log_kernel(self, beta: Points, sigma: Points) -> Points:
        """Return the log of the likelihood times the coefficients' prior, up to a constant."""
        along = self._along(beta)
        sigma = sigma[..., 0]
        misfit = ((self._seen - self._singular * along) ** 2).sum(axis=-1) + self._residual
        squares = misfit / sigma**2 + (along**2).sum(axis=-1)
        return -self._rows * library_of(sigma).log(sigma) - squares / 2

    def kernel_gradient(self, beta: Points, sigma: Points) -> tuple[Points, Points]:
        """Return the gradient of `log_kernel` by the coefficients, and by the log of sigma."""
        along = self._along(beta)
        errors = self._seen - self._singular * along
        misfit = (errors**2).sum(axis=-1, keepdims=True) + self._residual
        pull = (self._singular * errors / sigma**2 - along) @ self._axes.T / self._sd
        return pull, misfit / sigma**2 - self._rows


type Regression = ConjugateRegression | IndependentRegression


class _Residuals:
    """The log likelihood of so many normal residuals, less a `constant` that would swamp it."""

    def __init__(self, count: int, squares: float, typical: float) -> None:
        self._count = count
        self._typical = typical
        self._half = squares / typical**2 / 2
        self.constant = -count * (math.log(typical) + LOG_ROOT_TWO_PI) - self._half

    def __call__(self, sigma: Floats) -> Floats:
        offset = np.log(sigma[:, 0] / self._typical)
        return -self._count * offset - (self._half * np.expm1(-2 * offset) if self._half else 0)


def _jacobi_svd(matrix: Floats) -> tuple[Floats, Floats, Floats]:
    """Return U, the singular values and V. Jacobi's method is accurate for columns of any size."""
    from scipy.linalg.lapack import dgejsv

    values, left, right, scaling, _, failed = dgejsv(matrix, joba=0, jobr=0, jobt=0, jobp=0)
    if failed:
        raise ArithmeticError("A decomposition did not converge. Please report the data as a bug.")
    return left, values * scaling[0] / scaling[1], right
