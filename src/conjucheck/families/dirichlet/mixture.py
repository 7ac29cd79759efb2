"""Multinomial counts whose prior is a mixture of Dirichlets."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from conjucheck.analytic import Dirichlet, make_prior
from conjucheck.analytic.conjugate.dirichlet_mixture import MixtureOfDirichlets
from conjucheck.analytic.numerics.special import log_sum_exp
from conjucheck.base.arrays import Floats, Points, library_of
from conjucheck.base.documents import Document
from conjucheck.base.errors import InputError
from conjucheck.base.labels import Labels, numbered
from conjucheck.base.limits import MAX_COMPONENTS, MAX_SCALE
from conjucheck.base.rounding import Rounding
from conjucheck.core import faults
from conjucheck.core.abilities import CLOSED_FORM, Overview, Setting, StanModel, data_of
from conjucheck.core.findings import Cause, Finding
from conjucheck.core.posterior import Scores
from conjucheck.core.problem import Problem
from conjucheck.core.variables import Variable
from conjucheck.families import statements
from conjucheck.families.dependent import Dependent, implied
from conjucheck.families.dirichlet import tables
from conjucheck.families.dirichlet.cells import ShareCells, before_rescaling
from conjucheck.families.dirichlet.overview import named
from conjucheck.families.dirichlet.posterior import DirichletPosterior
from conjucheck.families.dirichlet.problem import DirichletMultinomial
from conjucheck.families.family import Unconstrained, frozen
from conjucheck.families.named import NamedProblem, Theme
from conjucheck.families.univariate import Univariate
from conjucheck.inputs import data as _data
from conjucheck.inputs.categories import read_counts
from conjucheck.models import stan_programs
from conjucheck.report.wording import counted

if TYPE_CHECKING:
    from pymc import Model

WEIGHTS_NOT_UPDATED = faults.Fault(
    "weights-not-updated", "was each weight multiplied by its component's evidence?"
)
# A mode is missed if it holds the first share of the mass, and the draws find the second of that.
_LEAST_MODE, _FOUND = 0.01, 0.01


class DirichletMixture(Unconstrained):
    """Counts, a prior that mixes several Dirichlets, and the exact posterior of ``theta``.

    The posterior mixes the components' own posteriors, so it can have several modes. The
    unconstrained coordinates are the log ratios of each share to the last.

    Parameters
    ----------
    counts : mapping, sequence or pandas.Series
        A whole number for each of two or more categories.
    priors : sequence or DataFrame
        A prior for each component, in any form that `DirichletMultinomial` takes.
    weights : sequence of float
        The prior probability of each component. They are rescaled to sum to 1.

    Attributes
    ----------
    labels : tuple of str
    counts : ndarray
    priors : ndarray, shape (component, category)
    weights, posterior_weights : ndarray
        The probability of each component, before and after the data.

    Examples
    --------
    >>> DirichletMixture([1, 1], [(30, 220), (12, 2)], [0.5, 0.5]).posterior_weights.round(6)
    array([0.479253, 0.520747])
    """

    _observed = "counts"
    _nouns: ClassVar = {"theta": "shares"}

    def __init__(self, counts: object, priors: object, weights: object) -> None:
        own, values = read_counts(counts)
        self.labels = own or numbered(len(values))
        self.counts = frozen(values.astype(np.int64))
        is_single = isinstance(priors, str | Dirichlet) or getattr(priors, "ndim", 1) == 0
        if is_single or not isinstance(priors, Iterable):
            raise InputError(f"The priors are {priors!r:.40}. Give a list, one for each component.")
        names, rows = tables.rows_of(priors)
        if not 0 < len(rows) <= MAX_COMPONENTS:
            raise InputError(f"There are {len(rows):,} priors. Give from 1 to {MAX_COMPONENTS}.")
        labelled = tables.labelled(self.counts.tolist(), self.labels, ())
        self._parts = [
            DirichletMultinomial(labelled, make_prior(row, self.labels).alpha) for row in rows
        ]
        self.priors = frozen(np.array([part.prior.alpha for part in self._parts]))
        components = names or numbered(len(rows))
        self._given = _data.for_each(weights, components, "weight", "component", 1 / MAX_SCALE)
        dirichlets = [Dirichlet(row, self.labels) for row in self.priors]
        prior = MixtureOfDirichlets(dirichlets, np.log(self._given))
        self._joint = prior.update(values)
        self.weights = frozen(prior.weights)
        self.posterior_weights = frozen(self._joint.weights)
        self.posterior = _Shares(self.labels, self._joint)
        self.log_evidence = self._joint.log_total
        self.prior_marginals = prior.marginals[0]

    def arguments(self) -> Mapping[str, object]:
        """Return the labels, the counts, the priors and their weights."""
        return {
            "labels": self.labels,
            "counts": self.counts,
            "priors": self.priors,
            "weights": self._given,
        }

    def model(self) -> "Model":
        """Return the problem as a new ``pm.Model``."""
        from conjucheck.models.pymc_models import dirichlet_mixture

        return dirichlet_mixture(self.counts, self.priors, self.weights, self.labels)

    def stan_model(self) -> StanModel:
        """Return the problem as a Stan program with its data."""
        return stan_programs.dirichlet_mixture(self.counts, self.priors, self.weights)

    @cached_property
    def _log_peaks(self) -> Floats:
        """Each component's weighted log density of the log ratios, at its own mean."""
        peaks = [
            each.log_density(each.mean) + np.log(each.mean).sum() for each in self._joint.components
        ]
        return frozen(self._joint.log_weights + peaks)

    def _weighed(self, x: Points) -> tuple[Points, Points]:
        """Return the log density, and each component's share of the density on a last axis."""
        xp = library_of(x)
        logs = xp.stack([part.log_density(x) for part in self._parts], axis=-1) + self._log_peaks
        peak = logs.max(axis=-1)
        heights = xp.exp(logs - peak[..., None])
        total = heights.sum(axis=-1)
        return peak + xp.log(total), heights / total[..., None]

    def _log_density(self, parts: Sequence[Points]) -> Points:
        return self._weighed(parts[0])[0]

    def _gradient(self, parts: Sequence[Points]) -> Sequence[Points]:
        (x,) = parts
        _, shares = self._weighed(x)
        return [sum(shares[..., n, None] * part.gradient(x) for n, part in enumerate(self._parts))]

    def unconstrained_draws(self, size: int, rng: np.random.Generator) -> Floats:
        """Return exact draws of the log ratios, which stay finite where shares underflow."""
        sizes = zip(self._parts, rng.multinomial(size, self.posterior_weights), strict=True)
        return rng.permutation(np.vstack([part.unconstrained_draws(n, rng) for part, n in sizes]))

    @property
    def magnitude(self) -> float:
        """The size of the largest terms in the model's log density."""
        return max(part.magnitude for part in self._parts)

    def simulate(self, rng: np.random.Generator) -> tuple[Problem, Floats]:
        """Draw a component, shares from it, and as many answers from those."""
        drawn, shares = self._parts[rng.choice(len(self._parts), p=self.weights)].simulate(rng)
        return self.changed(counts=data_of(drawn)["counts"]), shares

    def design(self) -> Document:
        """Return the labels, the prior and the number of answers."""
        return super().design() | {"total": int(self.counts.sum())}

    @faults.only_if_wrong
    def faults(self, values: Floats | None = None) -> Iterator[faults.Fault]:
        """Yield the faults that leave the posterior a mixture of Dirichlets."""
        for fault, formula, changes in (
            (faults.PRIOR_IGNORED, "Dirichlet(counts + 1)", {"priors": [1], "weights": 1}),
            (faults.DATA_IGNORED, "the prior", {"counts": 0 * self.counts}),
            (
                faults.DATA_COUNTED_TWICE,
                "the posterior of double counts",
                {"counts": 2 * self.counts},
            ),
        ):
            yield implied(fault, formula, partial(self.changed, **changes))
        stale = MixtureOfDirichlets(self._joint.components, np.log(self.weights))
        formula = "the posterior's components with the prior's weights"
        yield WEIGHTS_NOT_UPDATED.implying(formula, _Shares(self.labels, stale))
        yield from (faults.JACOBIAN_DROPPED, faults.JACOBIAN_DOUBLED)

    @np.errstate(all="ignore")
    def missed_regions(self, values: Floats) -> Iterator[Cause]:
        """Name each mode that no draw belongs to."""
        points = np.maximum(values.reshape(-1, len(self.labels)), 1e-300)
        parts = self._joint.log_parts(points / points.sum(axis=1, keepdims=True))
        found = np.exp(parts - log_sum_exp(parts)[:, None]).mean(axis=0)
        weights = self.posterior_weights
        missed = (weights > _LEAST_MODE) & (found < _FOUND * weights)
        rest = np.where(missed, -np.inf, self._joint.log_weights)
        visited = _Shares(self.labels, MixtureOfDirichlets(self._joint.components, rest))
        for index in np.flatnonzero(missed):
            mean = self._joint.components[index].mean
            at = int(np.abs(mean - points.mean(axis=0)).argmax())
            yield faults.MissedRegion(
                "mode-missed",
                f"The chains missed a mode that holds {weights[index]:.1%} of the posterior, near "
                f"{self.posterior.labels[at]} = {mean[at]:.2g}. R-hat cannot see a mode that no "
                "chain visits. Try tempering, as in the sampler smc.",
                weights[index],
                lambda values: (values, visited),
            )

    def facts(self) -> Mapping[str, np.ndarray]:
        """Return each category's count."""
        return {"count": self.counts}

    def setting(self) -> Setting:
        """Return the model, the prior and the data, as a report states them."""
        components = counted(len(self.weights), "Dirichlet")
        pairs = zip(self.weights, self.priors, strict=True)
        return Setting(
            f"Mixture of {components}, {len(self.labels):,} categories",
            CLOSED_FORM,
            "counts ~ Multinomial(theta)",
            (
                f"theta ~ {statements.dirichlet(alpha)} with probability {weight:.4g}"
                for weight, alpha in pairs
            ),
            [("counts", self.counts)],
            self.labels,
        )

    def overview(self) -> Overview:
        """Name the data and the posterior."""
        pairs = zip(self.posterior_weights, self._joint.components, strict=True)
        terms = [f"{weight:.4g} x {named(each)}" for weight, each in pairs]
        if len(terms) > 6:
            terms[6:] = ["..."]
        return Overview(
            f"{counted(self.counts.sum(), 'answer')} in {len(self.labels):,} categories",
            " + ".join(terms),
        )


class _Shares(Dependent):
    """A mixture on the simplex, whose draws are validated and rounded as a Dirichlet's are."""

    def __init__(self, labels: Labels, joint: MixtureOfDirichlets) -> None:
        theta = Variable("theta", {"category": labels}, simplex=True)
        later = (f"{label} given the shares before it" for label in theta.labels[1:-1])
        super().__init__([theta], joint, (theta.labels[0], *later))
        self._complement = joint.marginals[0].complement

    def flaws(self, values: Floats) -> list[Finding]:
        return DirichletPosterior(np.ones(len(self.labels)), self.labels).flaws(values)

    def scores(self, values: Floats) -> Scores:
        values = before_rescaling(values)
        found = super().scores(values)
        if found.coarse and (len(self.labels) == 2 or ShareCells(values).adjusted):
            return replace(found, coarse=())
        return found

    def _marginal_scores(self, values: Floats) -> Scores:
        """Score a share next to 1 by the sum of the others, which still has its digits."""
        found = super()._marginal_scores(values)
        rounding = Rounding.of(values)
        is_largest = values > 1 - 1e-4
        if is_largest.any() and rounding.decimals is None and (rounding.digits or 17) > 4:
            rest = np.where(is_largest, 0, values).sum(axis=2, keepdims=True)
            mirror = Univariate(self.variables[0], self._complement, independent=False)
            scores = mirror.scores(np.where(is_largest, rest, 1 - values)).marginal
            np.copyto(found.marginal, -scores, where=np.moveaxis(is_largest, 2, 0))
        return found


NAMED = {
    "two-modes": NamedProblem(
        partial(DirichletMixture, [1, 1], [(30, 220), (12, 2)], [0.5, 0.5]),
        Theme.MODES,
        "a narrow and a wide mode, with a valley between",
    ),
    "far-modes": NamedProblem(
        partial(DirichletMixture, [0, 2], [(50, 50), (20, 2000)], [0.9, 0.1]),
        Theme.MODES,
        "a second mode that local moves never find",
    ),
}
