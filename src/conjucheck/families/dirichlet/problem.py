"""Multinomial counts with a Dirichlet prior, for one group or for a table of them."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from conjucheck.analytic import Dirichlet, make_prior
from conjucheck.base.arrays import Floats, Points, points_of
from conjucheck.base.documents import Document
from conjucheck.base.labels import Labels, numbered
from conjucheck.core.abilities import Overview, StanModel
from conjucheck.core.faults import Fault
from conjucheck.core.problem import Problem, described
from conjucheck.core.questions import Question
from conjucheck.families.dirichlet import faults, overview, questions, tables
from conjucheck.families.dirichlet.posterior import DirichletPosterior, DirichletRows
from conjucheck.inputs.counts import read_counts
from conjucheck.models import stan_programs

if TYPE_CHECKING:
    from pymc import Model


class DirichletMultinomial(Problem):
    """Counts, a Dirichlet prior, and the exact posterior that follows. The variable is ``theta``.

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
    _counts: NDArray[np.int64]
    _priors: list[Dirichlet]

    def __init__(self, counts: object, prior: object = 1) -> None:
        if tables.is_table(counts):
            groups, labels, values, priors = tables.parse_table(counts, prior)
        else:
            own, values = read_counts(counts)
            groups, labels = (), own or numbered(len(values))
            priors = [make_prior(prior, labels)]
        vars(self).update(groups=groups, labels=labels, _counts=values.astype(np.int64))
        alpha = np.reshape([each.alpha for each in priors], values.shape)
        vars(self).update(prior=self.with_shapes(alpha), posterior=self.with_shapes(alpha + values))
        vars(self).update(_priors=priors, prior_marginals=self.prior.marginals)

    def __repr__(self) -> str:
        if self._counts.size > 12:
            groups = f"{len(self.groups)} groups by " * bool(self.groups)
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
            return DirichletRows(alpha, self.groups, self.labels)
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

    def _entries(self) -> Mapping[str, object]:
        # One list of counts names no family, as in schema 1.
        return super()._entries() if self.groups else self.arguments()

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
        from conjucheck.models.dirichlet_multinomial import dirichlet_multinomial

        coords = self.posterior.variables[0].coords
        return dirichlet_multinomial(self._counts, self.prior.alpha, coords)

    def stan_model(self) -> StanModel:
        """Return the problem as a Stan program with its data."""
        return stan_programs.dirichlet(self._counts, self.prior.alpha)

    @property
    def dim(self) -> int:
        """The number of unconstrained coordinates: one fewer than the categories, in each group."""
        return self._counts.size - max(len(self.groups), 1)

    def to_simplex(self, x: Points) -> Points:
        """Map unconstrained points (..., dim) to shares (..., category) or (..., group, category).

        The coordinates are the log ratios of each share to the last one of its group.

        Parameters
        ----------
        x : array, shape (..., dim)
            Unconstrained points, from NumPy or JAX.

        Examples
        --------
        >>> DirichletMultinomial([3, 2, 1]).to_simplex([np.log(2), 0])
        array([0.5 , 0.25, 0.25])
        """
        xp, points = points_of(x, (self.dim,), "unconstrained coordinates")
        return xp.exp(self._log_shares(xp, points))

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
        xp, shares = points_of(theta, self._counts.shape, "shares")
        return self._log_ratios(xp.log(shares))

    def constrain(self, x: Points) -> dict[str, Points]:
        """Map unconstrained points to ``{"theta": shares}``."""
        return {"theta": self.to_simplex(x)}

    def unconstrain(self, values: Mapping[str, Points]) -> Points:
        """Map ``{"theta": shares}`` to unconstrained points."""
        return self.from_simplex(values["theta"])

    def unconstrained_draws(self, size: int, rng: np.random.Generator) -> Floats:
        """Return exact draws of the log ratios, which stay finite where shares underflow."""
        return self._log_ratios(self.posterior.log_draw(size, rng))

    def log_density(self, x: Points) -> Points:
        """Return the log posterior of unconstrained points, Jacobian included, up to a constant.

        Examples
        --------
        >>> problem = DirichletMultinomial([3, 1])
        >>> bool(problem.log_density([np.log(2)]) > problem.log_density([0.0]))
        True
        """
        xp, points = points_of(x, (self.dim,), "unconstrained coordinates")
        offsets = self._log_shares(xp, points) - self._log_mean
        return offsets.reshape(*points.shape[:-1], self._counts.size) @ self.posterior.alpha.ravel()

    def gradient(self, x: Points) -> Points:
        """Return the gradient of `log_density`.

        Examples
        --------
        >>> DirichletMultinomial([3, 1]).gradient([0.0])
        array([1.])
        """
        alpha = self.posterior.alpha
        return self._flat(
            (alpha - alpha.sum(axis=-1, keepdims=True) * self.to_simplex(x))[..., :-1]
        )

    @cached_property
    def _log_mean(self) -> Floats:
        return np.log(self.posterior.mean)

    def _log_shares(self, xp: Any, points: Points) -> Points:
        ratios = points.reshape(*points.shape[:-1], *self._counts.shape[:-1], len(self.labels) - 1)
        logits = xp.concat([ratios, xp.zeros((*ratios.shape[:-1], 1))], axis=-1)
        logits = logits - logits.max(axis=-1, keepdims=True)
        return logits - xp.log(xp.exp(logits).sum(axis=-1, keepdims=True))

    def _log_ratios(self, logs: Points) -> Points:
        return self._flat(logs[..., :-1] - logs[..., -1:])

    def _flat(self, rows: Points) -> Points:
        return rows.reshape(*rows.shape[: rows.ndim - self._counts.ndim], self.dim)

    @property
    def magnitude(self) -> float:
        """The size of the largest terms in the model's log density: n log n."""
        size = (self.posterior.alpha + 1).sum(axis=-1)
        return float(np.sum(size * np.log1p(size)))

    def simulate(self, rng: np.random.Generator) -> tuple[Problem, Floats]:
        """Draw shares from the prior, and as many answers from them as each group has."""
        shares = np.atleast_2d(self.prior.draw(1, rng)[0])
        # NumPy gives the last category whatever rounding leaves over, so that must be the largest.
        order, counts = np.argsort(shares), np.empty(shares.shape, dtype=np.int64)
        drawn = rng.multinomial(self._counts.sum(axis=-1), np.take_along_axis(shares, order, 1))
        np.put_along_axis(counts, order, drawn, 1)
        return self.with_data(counts.reshape(self._counts.shape), self.prior.alpha), shares.ravel()

    def design(self) -> Document:
        """Return the labels, the prior and the number of answers."""
        return described(self, without="counts") | {"total": self._counts.sum(axis=-1).tolist()}

    def faults(self, values: Floats | None = None) -> Iterable[Fault]:
        """Return the faults that leave the posterior a Dirichlet."""
        return faults.faults_of(self, values)

    def questions(self, asked: Mapping[str, Any], ci_prob: float) -> Iterable[Question]:
        """Pose the questions about the shares, and for a table those that compare its groups."""
        return questions.posed(self._priors, self._counts, self.groups, asked, ci_prob)

    def facts(self) -> Mapping[str, np.ndarray]:
        """Return each category's count and prior."""
        return {"count": self._counts.ravel(), "prior": self.prior.alpha.ravel()}

    def overview(self) -> Overview:
        """Return the chance that each category is the largest, and the triangle."""
        return overview.overview_of(self._priors, np.atleast_2d(self._counts), bool(self.groups))
