"""Multivariate normal observations whose mean and precision matrix are unknown."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np

from conjucheck.analytic.conjugate.wishart import NormalWishartDistribution
from conjucheck.analytic.distributions.joined import Joined
from conjucheck.base.arrays import Floats, Points
from conjucheck.base.documents import Document, packed, unpacked
from conjucheck.base.limits import MAX_FEATURES, MIN_PRIOR
from conjucheck.base.rounding import Rounding
from conjucheck.core import faults
from conjucheck.core.abilities import CLOSED_FORM, Overview, Setting, StanModel
from conjucheck.core.findings import Finding
from conjucheck.core.posterior import Marginals, locate
from conjucheck.core.problem import Problem
from conjucheck.core.supports import POSITIVE_DEFINITE
from conjucheck.core.variables import Variable, split
from conjucheck.families import statements
from conjucheck.families.dependent import Dependent, implied
from conjucheck.families.family import Unconstrained, frozen
from conjucheck.families.named import NamedProblem, Theme
from conjucheck.families.regression.named import CEMENT
from conjucheck.inputs import data as _data
from conjucheck.models import stan_programs
from conjucheck.report.wording import counted

if TYPE_CHECKING:
    from pymc import Model

SCALE_INVERTED = faults.Fault(
    "scale-inverted", "was the Wishart's scale confused with its inverse?"
)
SCALE_ADDED = faults.Fault(
    "scale-added", "was the data's scatter added to the Wishart's scale, in place of its inverse?"
)
SCATTER_AS_SCALE = faults.Fault(
    "scatter-as-scale", "was the posterior's scatter given to the Wishart without being inverted?"
)


class NormalWishart(Unconstrained):
    """Rows ``x ~ Normal(mu, inverse of precision)``, their conjugate prior, and the posterior.

    The prior is ``precision ~ Wishart(dof, inverse of scatter)``, and given that,
    ``mu ~ Normal(mean, inverse of size * precision)``. The unconstrained coordinates are mu, and
    then the precision's Cholesky factor by rows, with logs on its diagonal.

    Parameters
    ----------
    x : array, DataFrame or mapping of columns
        A row for each observation. The columns' names label the features.
    mean : number, sequence or mapping
        The prior mean of ``mu``.
    size : float
        The number of observations that the prior mean is worth.
    dof : float
        The Wishart's degrees of freedom, above the number of features less 1.
    scatter : number, sequence or matrix
        The prior's sum of squares. A number or a sequence gives the diagonal.

    Attributes
    ----------
    labels : tuple of str
        The features.
    x, mean, scatter : ndarray
    size, dof : float

    Examples
    --------
    >>> problem = NormalWishart({"a": [1, 2], "b": [0, 3]}, mean=0, size=1, dof=3, scatter=1)
    >>> problem.posterior.labels
    ('mu[a]', 'mu[b]', 'precision[a, a]', 'precision[a, b]', 'precision[b, b]')
    """

    _observed = "x"
    _coordinates = "coordinates"
    _nouns: ClassVar = {"mu": "means", "precision": "entries"}

    def __init__(
        self, x: object, *, mean: object, size: float, dof: float, scatter: object
    ) -> None:
        self.labels, self.x = _data.table(x, "x", MAX_FEATURES)
        self.mean = _data.for_each(mean, self.labels, "prior mean", "column")
        self.size = _data.number(size, "size")
        self.dof = _data.number(dof, "dof", len(self.labels) - 1 + MIN_PRIOR, 1e6)
        self.scatter = frozen(_data.positive_definite(scatter, self.labels, "scatter matrix"))
        rows = np.linalg.cholesky(self.scatter).T
        self._prior = NormalWishartDistribution(self.mean, self.size, self.dof, rows)
        self._joint = self._prior.update(self.x)
        self.posterior = _Posterior(self.labels, self._joint)
        gain = self._joint.log_normaliser - self._prior.log_normaliser
        self.log_evidence = gain - self.x.size / 2 * math.log(math.pi)

    @cached_property
    def prior_marginals(self) -> Marginals:  # type: ignore[override]
        """The marginal priors."""
        return Joined(self._prior.marginals)

    def arguments(self) -> Mapping[str, object]:
        """Return the labels, the data and the prior."""
        return {
            "labels": self.labels,
            "x": packed(self.x),
            "mean": self.mean,
            "size": self.size,
            "dof": self.dof,
            "scatter": self.scatter,
        }

    @classmethod
    def from_arguments(cls, arguments: Document) -> Self:
        """Rebuild the problem."""
        rest = dict(arguments)
        return cls(_data.by_column(rest.pop("labels"), unpacked(rest.pop("x"))), **rest)

    def model(self) -> "Model":
        """Return the problem as a new ``pm.Model``."""
        from conjucheck.models.pymc_models import normal_wishart

        return normal_wishart(self.x, self.labels, self.mean, self.size, self.dof, self.scatter)

    def stan_model(self) -> StanModel:
        """Return the problem as a Stan program with its data."""
        return stan_programs.normal_wishart(self.x, self.mean, self.size, self.dof, self.scatter)

    def _log_density(self, parts: Sequence[Points]) -> Points:
        mu, x = parts
        joint = self._joint
        factor = POSITIVE_DEFINITE.factor(x)
        gap = (mu - joint.mean)[..., None, :] @ factor
        squares = ((factor.mT @ joint.root) ** 2).sum(axis=(-2, -1))
        squares = squares + joint.size * (gap**2).sum(axis=(-2, -1))
        log_determinant = POSITIVE_DEFINITE.log_diagonal(x).sum(axis=-1)
        power = joint.dof - len(self.labels)
        return power * log_determinant + POSITIVE_DEFINITE.log_jacobian(x) - squares / 2

    def _gradient(self, parts: Sequence[Points]) -> Sequence[Points]:
        mu, x = parts
        joint = self._joint
        factor = POSITIVE_DEFINITE.factor(x)
        gap = (mu - joint.mean)[..., None]
        pull = joint.size * gap.mT @ factor
        by_factor = -joint.root @ (joint.root.T @ factor) - gap @ pull
        by_x = POSITIVE_DEFINITE.gradient_from_factor(x, by_factor, joint.dof - len(self.labels))
        return -(factor @ pull.mT)[..., 0], by_x

    def simulate(self, rng: np.random.Generator) -> tuple[Problem, Floats]:
        """Draw the parameters from the prior, and as many rows from them."""
        truth = self._prior.draw(1, rng)[0]
        mu, precision = split(truth, self.posterior.variables).values()
        noise = np.linalg.solve(
            np.linalg.cholesky(precision).T, rng.standard_normal(self.x.T.shape)
        )
        return self.changed(x=mu + noise.T), truth

    def design(self) -> Document:
        """Return the labels, the prior and the number of rows."""
        return super().design() | {"rows": len(self.x)}

    @faults.only_if_wrong
    def faults(self, values: Floats | None = None) -> Iterator[faults.Fault]:
        """Yield the faults that leave the posterior a normal-Wishart."""
        inverted = partial(self.changed, scatter=np.linalg.inv(self.scatter))
        yield implied(SCALE_INVERTED, "the posterior under the inverse of the scatter", inverted)
        for fault, prior, formula in (
            (SCALE_ADDED, inverted, "the prior's scale plus the data's scatter"),
            (SCATTER_AS_SCALE, self.changed, "the posterior's scatter"),
        ):
            wrong = partial(_with_scatter_as_scale, prior)
            yield implied(fault, f"a normal-Wishart whose scale is {formula}", wrong)
        twice = partial(self.changed, x=np.tile(self.x, (2, 1)))
        yield implied(faults.DATA_COUNTED_TWICE, "the posterior with every row twice", twice)
        yield from (faults.JACOBIAN_DROPPED, faults.JACOBIAN_DOUBLED)

    def setting(self) -> Setting:
        """Return the model, the prior and the data, as a report states them."""
        size = f"{counted(len(self.x), 'row')} of {counted(len(self.labels), 'feature')}"
        scatter = statements.numbers(self.scatter)
        mean = statements.numbers(self.mean)
        return Setting(
            f"Normal-Wishart, {size}",
            CLOSED_FORM,
            "x ~ Normal(mu, inverse of precision)",
            [
                f"precision ~ Wishart(dof {self.dof:g}, inverse of {scatter})",
                f"mu ~ Normal({mean}, inverse of ({self.size:g} * precision))",
            ],
            self.data().items(),
        )

    def overview(self) -> Overview:
        """Name the data and the posterior."""
        return Overview(
            f"{counted(len(self.x), 'row')} of {counted(len(self.labels), 'feature')}",
            f"Normal-Wishart(size {self._joint.size:g}, dof {self._joint.dof:g})",
        )


def _with_scatter_as_scale(build: Callable[[], NormalWishart]) -> NormalWishart:
    """Return a problem whose posterior has for its scale the posterior scatter of another."""
    problem = build()
    joint = problem._joint
    inverse_root = np.linalg.inv(joint.root)
    # One row at the mean adds 1 to the size and the dof, and nothing to the scatter.
    return problem.changed(
        x=joint.mean[None],
        mean=joint.mean,
        size=joint.size - 1,
        dof=joint.dof - 1,
        scatter=inverse_root.T @ inverse_root,
    )


class _Posterior(Dependent):
    """The precision must also be positive definite."""

    def __init__(self, labels: tuple[str, ...], joint: NormalWishartDistribution) -> None:
        mu = Variable("mu", {"feature": labels})
        coords = {"row": labels, "column": labels}
        precision = Variable("precision", coords, symmetric=True, support=POSITIVE_DEFINITE)
        below = zip(*np.tril_indices(len(labels), -1), strict=True)
        entries = [*zip(labels, labels, strict=True), *((labels[i], labels[j]) for i, j in below)]
        names = [f"the precision's Bartlett factor at [{', '.join(at)}]" for at in entries]
        names += [f"direction {n + 1} of mu given the precision" for n in range(len(labels))]
        super().__init__((mu, precision), joint, tuple(names))

    def flaws(self, values: Floats) -> list[Finding]:
        if found := super().flaws(values):
            return found
        variable = self.variables[1]
        columns = values[..., -variable.size :]
        # Rounding moves no eigenvalue by more than the steps in a row add up to.
        slack = variable.from_columns(Rounding.of(columns).step(columns)).sum(axis=-1)
        matrices = variable.from_columns(columns) + slack[..., None] * np.eye(variable.shape[0])
        sizes = np.sqrt(np.abs(np.diagonal(matrices, axis1=2, axis2=3))) + 1e-150
        least = np.linalg.eigvalsh(matrices / sizes[..., None] / sizes[..., None, :])[..., 0]
        what = "Precision matrices that are not positive definite, by their least eigenvalue"
        return locate(least < -1e-12, what, least, self.labels)


NAMED = {
    "covariance": NamedProblem(
        partial(
            NormalWishart,
            {name: CEMENT[name] for name in ("x1", "x2", "x3")},
            mean=[10, 50, 10],
            size=1,
            dof=5,
            scatter=[[100, 20, -40], [20, 400, -20], [-40, -20, 100]],
        ),
        Theme.MATRIX,
        "a precision matrix, with a scale that is not diagonal",
    )
}
