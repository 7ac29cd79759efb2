"""Multinomial counts with a Dirichlet prior, for one group or for a table of them."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from conjucheck.analytic import make_prior
from conjucheck.base.arrays import Floats, Points
from conjucheck.base.documents import Document
from conjucheck.base.labels import Labels, numbered
from conjucheck.core.abilities import Overview, Setting, StanModel
from conjucheck.core.faults import Fault
from conjucheck.core.problem import Problem
from conjucheck.core.questions import Question
from conjucheck.core.supports import SIMPLEX
from conjucheck.core.variables import Variable
from conjucheck.families.dirichlet import faults, overview, questions, tables
from conjucheck.families.dirichlet.posterior import DirichletPosterior, DirichletRows
from conjucheck.families.family import Unconstrained, frozen
from conjucheck.inputs.categories import read_counts
from conjucheck.models import stan_programs

if TYPE_CHECKING:
    from pymc import Model


class DirichletMultinomial(Unconstrained):
    """Counts, a Dirichlet prior, and the exact posterior that follows. The variable is ``theta``.

    The unconstrained coordinates are the log ratios of each share to the last one of its group.

    Parameters
    ----------
    counts : mapping, sequence, pandas.Series, or a table of them
        A whole number for each of two or more categories. A sequence is labelled "1", "2", ...
        A 2-D array, a DataFrame or a mapping of mappings has a row for each group, and each group
        has shares of its own.
    prior : number, sequence, mapping, "flat", "jeffreys" or Dirichlet, default 1
        The prior's concentration parameters. A mapping is matched by label. It serves for every
        group, unless it is a table too.

    Attributes
    ----------
    labels : tuple of str
        The categories.
    groups : tuple of str
        Empty unless the counts are a table.
    counts : ndarray of int64, shape (category,) or (group, category)
    prior, posterior : Dirichlet
        For a table, each has `alpha`, `mean`, `sd` and `draw`, and a Dirichlet at ``[group]``.

    Examples
    --------
    >>> problem = DirichletMultinomial({"yes": 14, "no": 86}, prior=[4, 6])
    >>> problem.posterior.marginal("yes").eti().round(4)
    array([0.1009, 0.2379])
    >>> trial = DirichletMultinomial({"A": {"yes": 14, "no": 86}, "B": {"yes": 25, "no": 75}})
    >>> trial.posterior["B"].mean.round(3)
    array([0.255, 0.745])
    """

    labels: Labels
    groups: Labels
    prior: DirichletPosterior | DirichletRows
    posterior: DirichletPosterior | DirichletRows
    _observed = "counts"
    _nouns: ClassVar = {"theta": "shares"}

    def __init__(self, counts: object, prior: object = 1) -> None:
        if tables.is_table(counts):
            self.groups, self.labels, values, self._priors = tables.parse_table(counts, prior)
        else:
            own, values = read_counts(counts)
            self.groups = ()
            self.labels = own or numbered(len(values))
            self._priors = [make_prior(prior, self.labels)]
        self._counts = frozen(values.astype(np.int64))
        alpha = np.reshape([each.alpha for each in self._priors], values.shape)
        self.prior = self.with_shapes(alpha)
        self.posterior = self.with_shapes(alpha + values)
        self.prior_marginals = self.prior.marginals

    def __repr__(self) -> str:
        if self._counts.size > 12:
            groups = f"{len(self.groups)} groups by " if self.groups else ""
            return f"<DirichletMultinomial of {groups}{len(self.labels)} categories>"
        counts = self._labelled(self._counts.tolist())
        return f"DirichletMultinomial({counts}, prior={self.prior.alpha.tolist()})"

    @property
    def counts(self) -> NDArray[np.int64]:
        """The count of each category."""
        return self._counts.copy()

    def with_shapes(self, alpha: Floats) -> DirichletPosterior | DirichletRows:
        """Return the distribution with these parameters, over the same groups and categories.

        Parameters
        ----------
        alpha : ndarray
            The Dirichlet parameters, in the shape of the counts.
        """
        if self.groups:
            coords = {"group": self.groups, "category": self.labels}
            return DirichletRows(alpha, Variable("theta", coords, simplex=True))
        return DirichletPosterior(alpha, self.labels)

    def with_data(self, counts: np.ndarray, prior: object) -> Self:
        """Return the problem with other counts and another prior, and the same labels.

        Parameters
        ----------
        counts : ndarray
            New counts, in the shape of this problem's.
        prior : object
            The new prior, in any form that the constructor takes.
        """
        return type(self)(self._labelled(counts.tolist()), prior)

    def with_prior(self, prior: object) -> Self:
        """Return the problem under another prior."""
        return self.with_data(self._counts, prior)

    def _labelled(self, counts: list[Any]) -> Mapping[str, object]:
        return tables.labelled(counts, self.labels, self.groups)

    def arguments(self) -> Mapping[str, object]:
        """Return the labels, counts and prior."""
        groups = {"groups": self.groups} if self.groups else {}
        return {**groups, "labels": self.labels, "counts": self._counts, "prior": self.prior.alpha}

    @classmethod
    def from_arguments(cls, arguments: Document) -> Self:
        """Rebuild the problem."""
        rest = dict(arguments)
        counts = tables.labelled(rest.pop("counts"), rest.pop("labels"), rest.pop("groups", ()))
        return cls(counts, rest.pop("prior"), **rest)

    def _family_and_arguments(self) -> Mapping[str, object]:
        # One list of counts names no family, as in schema 1. A subclass must name its own.
        is_implied = type(self) is DirichletMultinomial and not self.groups
        return self.arguments() if is_implied else super()._family_and_arguments()

    @cached_property
    def log_evidence(self) -> float:  # type: ignore[override]
        """The log probability of the counts under the prior, multinomial coefficient included."""
        rows = zip(self._priors, np.atleast_2d(self._counts), strict=True)
        return sum(prior.log_evidence(counts) for prior, counts in rows)

    def data(self) -> Mapping[str, np.ndarray]:
        """Return the model's data."""
        return {"counts": self._counts, "prior": self.prior.alpha}

    def model(self) -> "Model":
        """Return the problem as a new ``pm.Model``; the shares are the variable ``theta``.

        Examples
        --------
        >>> DirichletMultinomial([3, 2, 1]).model().free_RVs
        [theta]
        """
        from conjucheck.models.pymc_models import dirichlet_multinomial

        coords = self.posterior.variables[0].coords
        return dirichlet_multinomial(self._counts, self.prior.alpha, coords)

    def stan_model(self) -> StanModel:
        """Return the problem as a Stan program with its data."""
        return stan_programs.dirichlet(self._counts, self.prior.alpha)

    def to_simplex(self, x: Points) -> Points:
        """Map unconstrained points (..., dim) to shares (..., category) or (..., group, category).

        Parameters
        ----------
        x : array, shape (..., dim)
            Unconstrained points, from NumPy or JAX.

        Examples
        --------
        >>> DirichletMultinomial([3, 2, 1]).to_simplex([np.log(2), 0])
        array([0.5 , 0.25, 0.25])
        """
        return self._transform.constrain(x)["theta"]

    def from_simplex(self, theta: Points) -> Points:
        """Map shares to unconstrained points (..., dim).

        Parameters
        ----------
        theta : array
            Shares that sum to 1 along the last axis.

        Examples
        --------
        >>> DirichletMultinomial([3, 1]).from_simplex([0.5, 0.5])
        array([0.])
        """
        return self._transform.unconstrain({"theta": theta})

    def unconstrained_draws(self, size: int, rng: np.random.Generator) -> Floats:
        """Return exact draws of the log ratios, which stay finite where shares underflow."""
        return self._transform.join([SIMPLEX.log_ratios(self.posterior.log_draw(size, rng))])

    def _log_density(self, parts: Sequence[Points]) -> Points:
        offsets = SIMPLEX.log_shares(parts[0]) - self._log_mean
        alpha = self.posterior.alpha
        return offsets.reshape(*offsets.shape[: -alpha.ndim], alpha.size) @ alpha.ravel()

    def _gradient(self, parts: Sequence[Points]) -> Sequence[Points]:
        return [SIMPLEX.gradient_from_logs(parts[0], self.posterior.alpha)]

    @cached_property
    def _log_mean(self) -> Floats:
        return frozen(np.log(self.posterior.mean))

    @property
    def magnitude(self) -> float:
        """The size of the largest terms in the model's log density: n log n."""
        size = (self.posterior.alpha + 1).sum(axis=-1)
        return float(np.sum(size * np.log1p(size)))

    def simulate(self, rng: np.random.Generator) -> tuple[Problem, Floats]:
        """Draw shares from the prior, and as many answers from them as each group has."""
        shares = np.atleast_2d(self.prior.draw(1, rng)[0])
        # NumPy gives the last category whatever rounding leaves over, so that must be the largest.
        order = np.argsort(shares)
        counts = np.empty(shares.shape, dtype=np.int64)
        drawn = rng.multinomial(self._counts.sum(axis=-1), np.take_along_axis(shares, order, 1))
        np.put_along_axis(counts, order, drawn, 1)
        return self.with_data(counts.reshape(self._counts.shape), self.prior.alpha), shares.ravel()

    def design(self) -> Document:
        """Return the labels, the prior and the number of answers."""
        return super().design() | {"total": self._counts.sum(axis=-1).tolist()}

    def faults(self, values: Floats | None = None) -> Iterable[Fault]:
        """Return the faults that leave the posterior a Dirichlet."""
        return faults.faults_of(self, values)

    def questions(self, asked: Mapping[str, Any], ci_prob: float) -> Iterable[Question]:
        """Pose the questions about the shares, and for a table those that compare its groups."""
        return questions.posed(self._priors, self._counts, self.groups, asked, ci_prob)

    def facts(self) -> Mapping[str, np.ndarray]:
        """Return each category's count and prior."""
        return {"count": self._counts.ravel(), "prior": self.prior.alpha.ravel()}

    def setting(self) -> Setting:
        """Return the model, the prior and the data, as a report states them."""
        return overview.setting_of(self._priors, self._counts, self.labels, self.groups)

    def overview(self) -> Overview:
        """Return the chance that each category is the largest, and the triangle."""
        return overview.overview_of(self._priors, np.atleast_2d(self._counts), bool(self.groups))
