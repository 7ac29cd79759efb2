"""Normal linear regression."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np

from conjucheck.analytic.conjugate.regression import Reduced, Regression
from conjucheck.analytic.distributions.joined import Joined
from conjucheck.analytic.integrated.engine import IntegratedNormal
from conjucheck.analytic.integrated.scale import ScaleRule
from conjucheck.base.arrays import Floats, Points
from conjucheck.base.documents import Document, packed, unpacked
from conjucheck.base.limits import MAX_PREDICTORS
from conjucheck.core import faults
from conjucheck.core.abilities import CLOSED_FORM, QUADRATURE, Overview, Setting, StanModel
from conjucheck.core.posterior import Marginals
from conjucheck.core.problem import Problem
from conjucheck.core.variables import Variable
from conjucheck.families.dependent import Dependent, flat_prior_fault, implied, jacobian_faults
from conjucheck.families.family import Unconstrained
from conjucheck.families.regression.priors import Update, read_prior
from conjucheck.inputs import data as _data
from conjucheck.models import stan_programs
from conjucheck.report.wording import counted

if TYPE_CHECKING:
    from pymc import Model


class LinearRegression(Unconstrained):
    """The regression ``y ~ Normal(X @ beta, sigma)``, and its exact posterior.

    The unconstrained coordinates are the coefficients and the log of sigma or, under a uniform
    prior, its logit between the bounds.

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

    _observed = "y"
    _nouns: ClassVar = {"beta": "coefficients"}

    def __init__(self, X: object, y: object, prior: object = "reference") -> None:
        self.labels, self.X, self.y = _data.predictors_and_response(X, y, MAX_PREDICTORS)
        self._prior = read_prior(prior, self.labels)
        self._reduced = Reduced.of(self.X, self.y)
        self._regression = self._prior.update(self._reduced)
        joint = self._integrated(self._regression)
        self.posterior = self._posterior(joint)
        if self._prior.log_constant is not None:
            self.log_evidence = joint.log_evidence + self._prior.log_constant

    def _integrated(self, given: Regression) -> IntegratedNormal:
        beta = Variable("beta", {"predictor": self.labels})
        sigma = Variable("sigma", support=given.sigma_prior.support)
        rule = ScaleRule(given.sigma_prior, given.log_likelihood)
        return IntegratedNormal((beta, sigma), ["sigma"], given, rule, given.closed_form)

    def _posterior(self, joint: IntegratedNormal) -> Dependent:
        axes = (f"direction {n + 1} of beta given sigma" for n in range(len(self.labels)))
        return Dependent(joint.variables, joint, ("sigma", *axes))

    @cached_property
    def prior_marginals(self) -> Marginals | None:  # type: ignore[override]
        """The marginal priors, unless the prior is improper."""
        if self.log_evidence is None:
            return None
        nothing = Reduced(0 * self._reduced.triangle, 0)
        return Joined(self._integrated(self._prior.update(nothing)).marginals)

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

    def data(self) -> Mapping[str, np.ndarray]:
        """Return the model's data."""
        return {"y": self.y, "X": self.X}

    def model(self) -> "Model":
        """Return the problem as a new ``pm.Model``."""
        from conjucheck.models.pymc_models import linear_regression

        return linear_regression(
            self.X, self.y, self.labels, self._prior.kind, self._prior.stored()
        )

    def stan_model(self) -> StanModel:
        """Return the problem as a Stan program with its data."""
        return stan_programs.regression(self.X, self.y, self._prior.kind, self._prior.stored())

    def _log_density(self, parts: Sequence[Points]) -> Points:
        beta, u = parts
        prior = self._regression.sigma_prior
        sigma = prior.support.constrain(u[..., None])
        return self._regression.log_kernel(beta, sigma) + prior.log_density(u)

    def _gradient(self, parts: Sequence[Points]) -> Sequence[Points]:
        beta, u = parts
        prior = self._regression.sigma_prior
        sigma = prior.support.constrain(u[..., None])
        by_beta, by_log_sigma = self._regression.kernel_gradient(beta, sigma)
        return by_beta, by_log_sigma[..., 0] * prior.stretch(u) + prior.gradient(u)

    @property
    def magnitude(self) -> float:
        """The size of the largest terms in a model's log density, for each residual's rounding."""
        middle = self.posterior.marginals.quantile(np.array(0.5))
        terms = np.linalg.norm(self._reduced.triangle[:, :-1], axis=0) @ np.abs(middle[:-1])
        return 100 + len(self.y) * (1 + abs(math.log(middle[-1]))) + float(terms / middle[-1])

    def simulate(self, rng: np.random.Generator) -> tuple[Problem, Floats]:
        """Draw the parameters from the prior, and a response for the same predictors."""
        truth = self._prior.draw(rng)
        return self.changed(y=rng.normal(self.X @ truth[:-1], truth[-1])), truth

    @faults.only_if_wrong
    def faults(self, values: Floats | None = None) -> Iterator[faults.Fault]:
        """Yield the faults whose posterior is exact too."""
        if self.log_evidence is not None:
            flat = partial(self.changed, prior="reference")
            yield implied(faults.PRIOR_IGNORED, "the posterior under the reference prior", flat)
        twice = partial(self.changed, X=np.tile(self.X, (2, 1)), y=np.tile(self.y, 2))
        yield implied(faults.DATA_COUNTED_TWICE, "the posterior with every row twice", twice)
        for names, update in self._prior.flattened().items():
            yield flat_prior_fault(names, partial(self._updated_by, update))
        yield from jacobian_faults(
            "sigma", lambda extra: self._updated_by(partial(self._prior.update, jacobians=extra))
        )

    def _updated_by(self, update: Update) -> Dependent:
        return self._posterior(self._integrated(update(self._reduced)))

    def setting(self) -> Setting:
        """Return the model, the prior and the data, as a report states them."""
        size = f"{counted(len(self.y), 'row')} and {counted(len(self.labels), 'predictor')}"
        return Setting(
            f"Linear regression, {size}",
            QUADRATURE if self._prior.kind == "independent" else CLOSED_FORM,
            "y ~ Normal(X @ beta, sigma)",
            self._prior.statements(),
            self.data().items(),
        )

    def overview(self) -> Overview:
        """Name the data and the posterior."""
        size = f"{counted(len(self.y), 'row')} and {counted(len(self.labels), 'predictor')}"
        return Overview(f"a regression with {size}", self._regression.description)
