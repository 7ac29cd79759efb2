"""Normal linear regression."""

import math
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, partial
from typing import TYPE_CHECKING, Self

import numpy as np

from conjucheck.analytic.conjugate.regression import Reduced, RegressionPosterior
from conjucheck.analytic.distributions.joined import Joined
from conjucheck.base.arrays import Floats, Points, points_of
from conjucheck.base.documents import Document, packed, unpacked
from conjucheck.base.limits import MAX_PREDICTORS
from conjucheck.core import faults
from conjucheck.core.abilities import Overview, StanModel
from conjucheck.core.posterior import Marginals
from conjucheck.core.problem import Problem, described
from conjucheck.core.variables import Variable
from conjucheck.families.dependent import Dependent, flat_prior_fault, implied, jacobian_faults
from conjucheck.families.regression.priors import read_prior
from conjucheck.families.unconstrained import Unconstrained
from conjucheck.inputs import data as _data
from conjucheck.models import stan_programs
from conjucheck.report.wording import counted

if TYPE_CHECKING:
    from pymc import Model


class LinearRegression(Unconstrained):
    """The regression ``y ~ Normal(X @ beta, sigma)``, and its exact posterior.

    Parameters
    ----------
    X : array, DataFrame or mapping of columns
        A row for each observation and a column for each predictor. For an intercept, include a
        column of ones. The columns' names label the coefficients.
    y : sequence or pandas.Series
        The response. Where it and the predictors have an index, the rows are matched by that.
    prior : "reference", NormalInverseGamma or mapping, default "reference"
        The reference prior is flat in ``beta`` and in the log of ``sigma``. A mapping such as
        ``{"beta": stats.norm(0, 100), "sigma": stats.halfnorm(scale=10)}`` gives independent
        priors. That of ``sigma`` may be SciPy's halfnorm, halfcauchy, expon, gamma, invgamma,
        lognorm or uniform.

    Attributes
    ----------
    labels : tuple of str
        The predictors.
    X, y : ndarray

    Examples
    --------
    >>> line = LinearRegression({"intercept": [1, 1, 1, 1], "x": [0, 1, 2, 3]}, [1, 3, 4, 8])
    >>> line.posterior.labels
    ('beta[intercept]', 'beta[x]', 'sigma')
    >>> line.posterior.marginals.mean[:2].round(6)
    array([0.7, 2.2])
    """

    def __init__(self, X: object, y: object, prior: object = "reference") -> None:
        self.labels, self.X, self.y = _data.predictors_and_response(X, y, MAX_PREDICTORS)
        self._prior, self._reduced = read_prior(prior, self.labels), Reduced.of(self.X, self.y)
        self._joint, evidence = self._prior.update(self._reduced)
        self.posterior = self._posterior(self._joint)
        self.log_evidence = None if math.isnan(evidence) else evidence

    def _posterior(self, joint: RegressionPosterior) -> Dependent:
        variables = Variable("beta", {"predictor": self.labels}), Variable("sigma")
        axes = (f"direction {n + 1} of beta given sigma" for n in range(len(self.labels)))
        return Dependent(variables, joint, ("sigma", *axes))

    @cached_property
    def prior_marginals(self) -> Marginals | None:  # type: ignore[override]
        """The marginal priors, unless the prior is improper."""
        nothing = Reduced(0 * self._reduced.triangle, 0)
        return (
            None if self.log_evidence is None else Joined(self._prior.update(nothing)[0].marginals)
        )

    def arguments(self) -> Mapping[str, object]:
        """Return the labels, the data and the prior."""
        data = {"X": packed(self.X), "y": packed(self.y)}
        return {"labels": self.labels, **data, "prior": self._prior.stored()}

    @classmethod
    def from_arguments(cls, arguments: Document) -> Self:
        """Rebuild the problem."""
        rest = dict(arguments)
        columns = _data.by_column(rest.pop("labels"), unpacked(rest.pop("X")))
        return cls(columns, unpacked(rest.pop("y")), **rest)

    def _changed(self, **changes: object) -> Self:
        own = {"labels": self.labels, "X": self.X, "y": self.y, "prior": self._prior.stored()}
        return self.from_arguments(own | changes)

    def data(self) -> Mapping[str, np.ndarray]:
        """Return the model's data."""
        return {"y": self.y, "X": self.X}

    def model(self) -> "Model":
        """Return the problem as a new ``pm.Model``."""
        from conjucheck.models.regression import linear_regression

        return linear_regression(
            self.X, self.y, self.labels, self._prior.kind, self._prior.stored()
        )

    def stan_model(self) -> StanModel:
        """Return the problem as a Stan program with its data."""
        return stan_programs.regression(self.X, self.y, self._prior.kind, self._prior.stored())

    @property
    def dim(self) -> int:
        """The number of unconstrained coordinates: the coefficients, and the log of sigma.

        Under a uniform prior, the last is the logit of sigma between its bounds.
        """
        return len(self.labels) + 1

    def _parts(self, x: Points) -> tuple[Points, Points, Points]:
        _, points = points_of(x, (self.dim,), "unconstrained coordinates")
        return (
            points[..., :-1],
            self._joint.sigma_prior.constrain(points[..., -1:]),
            points[..., -1:],
        )

    def log_density(self, x: Points) -> Points:
        """Return the log posterior of unconstrained points, Jacobian included, up to a constant."""
        beta, sigma, u = self._parts(x)
        return self._joint.log_kernel(beta, sigma) + self._joint.sigma_prior.log_density(u[..., 0])

    def gradient(self, x: Points) -> Points:
        """Return the gradient of `log_density`."""
        (beta, sigma, u), prior = self._parts(x), self._joint.sigma_prior
        by_beta, by_log_sigma = self._joint.kernel_gradient(beta, sigma)
        return np.concatenate([by_beta, by_log_sigma * prior.stretch(u) + prior.gradient(u)], -1)

    def constrain(self, x: Points) -> dict[str, Points]:
        """Map unconstrained points to ``beta`` and ``sigma``."""
        beta, sigma, _ = self._parts(x)
        return {"beta": beta, "sigma": sigma[..., 0]}

    def unconstrain(self, values: Mapping[str, Points]) -> Points:
        """Undo `constrain`."""
        xp, beta = points_of(values["beta"], (len(self.labels),), "coefficients")
        u = self._joint.sigma_prior.unconstrain(xp.asarray(values["sigma"])[..., None])
        return xp.concat([beta, u], axis=-1)

    @property
    def magnitude(self) -> float:
        """The size of the largest terms in a model's log density, for each residual's rounding."""
        middle = self.posterior.marginals.quantile(np.array(0.5))
        terms = np.linalg.norm(self._reduced.triangle[:, :-1], axis=0) @ np.abs(middle[:-1])
        return 100 + len(self.y) * (1 + abs(math.log(middle[-1]))) + float(terms / middle[-1])

    def simulate(self, rng: np.random.Generator) -> tuple[Problem, Floats]:
        """Draw the parameters from the prior, and a response for the same predictors."""
        truth = self._prior.draw(rng)
        return self._changed(y=rng.normal(self.X @ truth[:-1], truth[-1])), truth

    def design(self) -> Document:
        """Return the predictors and the prior."""
        return described(self, without="y")

    def faults(self, values: Floats | None = None) -> Iterator[faults.Fault]:
        """Yield the faults whose posterior is exact too."""
        if self.log_evidence is not None:
            flat = partial(self._changed, prior="reference")
            yield implied(faults.PRIOR_IGNORED, "the posterior under the reference prior", flat)
        twice = partial(self._changed, X=np.tile(self.X, (2, 1)), y=np.tile(self.y, 2))
        yield implied(faults.DATA_COUNTED_TWICE, "the posterior with every row twice", twice)
        for names, update in self._prior.flattened().items():
            yield flat_prior_fault(names, partial(self._updated_by, update))
        yield from jacobian_faults(
            "sigma", lambda extra: self._posterior(self._prior.update(self._reduced, extra)[0])
        )

    def _updated_by(self, update: Callable[[Reduced], RegressionPosterior]) -> Dependent:
        return self._posterior(update(self._reduced))

    def overview(self) -> Overview:
        """Name the data and the posterior."""
        size = f"{counted(len(self.y), 'row')} and {counted(len(self.labels), 'predictor')}"
        return Overview(f"a regression with {size}", self._joint.description)
