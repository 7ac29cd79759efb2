"""Poisson counts, with a Gamma prior on the rate of each."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from conjucheck.analytic import Gamma
from conjucheck.base.arrays import Floats, Points, library_of
from conjucheck.base.errors import InputError
from conjucheck.base.labels import Labels, numbered
from conjucheck.base.limits import MAX_CATEGORIES, MAX_SCALE, MAX_TOTAL, MIN_PRIOR
from conjucheck.core import faults
from conjucheck.core.abilities import CLOSED_FORM, Overview, Setting, StanModel
from conjucheck.core.problem import Problem
from conjucheck.core.supports import POSITIVE
from conjucheck.core.variables import Variable
from conjucheck.families import statements
from conjucheck.families.family import Unconstrained, frozen
from conjucheck.families.named import NamedProblem, Theme
from conjucheck.families.univariate import Univariate
from conjucheck.inputs.arguments import shown
from conjucheck.inputs.data import for_each
from conjucheck.inputs.labelled import read_labelled, refuse_first, repeated
from conjucheck.models import stan_programs
from conjucheck.report.wording import counted

if TYPE_CHECKING:
    from pymc import Model

# A prior's rate or an exposure cannot be 0, but this share of the other is as good.
_NEGLIGIBLE = 1e-9


class GammaPoisson(Unconstrained):
    """Counts of events, a Gamma prior on the rate behind each, and the exact posterior.

    Each count is Poisson with the mean ``rate * exposure``. The variable is ``rate``, and the
    unconstrained coordinates are its logs.

    Parameters
    ----------
    counts : number, sequence, mapping or pandas.Series
        A whole number for each group. A sequence is labelled "1", "2", ...
    exposure : number, sequence or mapping, default 1
        The time, area or number of people over which each count was made.
    shape, rate : number, sequence or mapping
        The prior's parameters. Its mean is ``shape / rate``.

    Attributes
    ----------
    labels : tuple of str
    counts, exposure : ndarray
    prior : Gamma
    posterior : Posterior
        Its `marginals` are a `Gamma`.

    Examples
    --------
    >>> problem = GammaPoisson([217, 66], exposure=[111, 44], shape=2, rate=1)
    >>> problem.posterior.marginals.mean.round(6)
    array([1.955357, 1.511111])
    """

    _observed = "counts"
    _coordinates = "log rates"
    _nouns: ClassVar = {"rate": "rates"}

    def __init__(
        self, counts: object, exposure: object = 1, *, shape: object, rate: object
    ) -> None:
        self.labels, self.counts = parse_events(counts, "group", MAX_CATEGORIES)
        self.exposure = for_each(exposure, self.labels, "exposure", "group", 1 / MAX_SCALE)
        shapes = for_each(shape, self.labels, "prior shape", "group", MIN_PRIOR, MAX_TOTAL)
        rates = for_each(rate, self.labels, "prior rate", "group", 1 / MAX_SCALE)
        self.prior_marginals = self.prior = Gamma(shapes, rates)
        self._dist = self.prior.update(self.counts, self.exposure)
        self.posterior = self._posterior(self._dist)

    def _posterior(self, dist: Gamma) -> Univariate:
        return Univariate(Variable("rate", {"group": self.labels}, support=POSITIVE), dist)

    def arguments(self) -> Mapping[str, object]:
        """Return the labels, counts, exposures and prior."""
        prior = {"shape": self.prior.shape, "rate": self.prior.rate}
        return {"labels": self.labels, "counts": self.counts, "exposure": self.exposure, **prior}

    @cached_property
    def log_evidence(self) -> float:  # type: ignore[override]
        """The log probability of the counts under the prior."""
        return self.prior.log_evidence(self.counts, self.exposure)

    def data(self) -> Mapping[str, np.ndarray]:
        """Return the model's data."""
        prior = {"prior_shape": self.prior.shape, "prior_rate": self.prior.rate}
        return {"counts": self.counts, "exposure": self.exposure, **prior}

    def model(self) -> "Model":
        """Return the problem as a new ``pm.Model``."""
        from conjucheck.models.pymc_models import gamma_poisson

        return gamma_poisson(self.data(), self.labels)

    def stan_model(self) -> StanModel:
        """Return the problem as a Stan program with its data."""
        return stan_programs.gamma_poisson(self.data())

    def _log_density(self, parts: Sequence[Points]) -> Points:
        offset = parts[0] - np.log(self._dist.mean)  # about the peak, where nothing cancels
        return (offset - library_of(offset).expm1(offset)) @ self._dist.shape

    def _gradient(self, parts: Sequence[Points]) -> Sequence[Points]:
        return [self._dist.shape - self._dist.rate * POSITIVE.constrain(parts[0])]

    def unconstrained_draws(self, size: int, rng: np.random.Generator) -> Floats:
        """Return exact log rates."""
        return self._dist.log_draw(size, rng)

    @property
    def magnitude(self) -> float:
        """The size of the largest terms in the model's log density."""
        shape, mean = self._dist.shape, self._dist.mean
        return 100 + float(shape @ (1 + np.log1p(shape) + np.abs(np.log(mean))))

    def simulate(self, rng: np.random.Generator) -> tuple[Problem, Floats]:
        """Draw rates from the prior, and counts over the same exposures."""
        rates = self.prior.draw(1, rng)[0]
        if rates @ self.exposure > MAX_TOTAL / 2:
            raise InputError(f"The prior gave counts past {MAX_TOTAL:g}. Use a narrower prior.")
        return self.changed(counts=rng.poisson(rates * self.exposure)), rates

    def faults(self, values: Floats | None = None) -> Iterator[faults.Fault]:
        """Yield the faults that leave the posterior a Gamma."""
        dist, counts, exposure = self._dist, self.counts, self.exposure

        def gamma(shape: Floats, rate: Floats) -> Univariate | None:
            return self._posterior(Gamma(shape, rate)) if shape.min() > 0 else None

        yield faults.PRIOR_IGNORED.implying(
            "Gamma(counts + 1, exposure)",
            gamma(counts + 1.0, exposure),
            wrong=partial(self.changed, shape=1, rate=exposure * _NEGLIGIBLE),
        )
        yield faults.PRIOR_IGNORED.implying(
            "Gamma(counts, exposure)", gamma(counts * 1.0, exposure)
        )
        yield faults.DATA_IGNORED.implying(
            "the prior",
            self._posterior(self.prior),
            wrong=partial(self.changed, counts=0 * counts, exposure=self.prior.rate * _NEGLIGIBLE),
        )
        yield faults.DATA_COUNTED_TWICE.implying(
            "Gamma(shape + 2 counts, rate + 2 exposure)",
            gamma(dist.shape + counts, dist.rate + exposure),
            wrong=partial(self.changed, counts=2 * counts, exposure=2 * exposure),
        )
        yield faults.JACOBIAN_DROPPED.implying(
            "Gamma(shape + counts - 1, rate + exposure)",
            gamma(dist.shape - 1, dist.rate),
            "count + shape above 1 in every group",
        )
        yield faults.JACOBIAN_DOUBLED.implying(
            "Gamma(shape + counts + 1, rate + exposure)", gamma(dist.shape + 1, dist.rate)
        )

    def facts(self) -> Mapping[str, np.ndarray]:
        """Return each group's count and exposure."""
        return {"count": self.counts, "exposure": self.exposure}

    def setting(self) -> Setting:
        """Return the model, the prior and the data, as a report states them."""
        prior = statements.law("Gamma", shape=self.prior.shape, rate=self.prior.rate)
        return Setting(
            f"Gamma-Poisson, {counted(len(self.labels), 'group')}",
            CLOSED_FORM,
            "counts ~ Poisson(rate * exposure)",
            [f"rate ~ {prior}"],
            [("counts", self.counts), ("exposure", self.exposure)],
            self.labels,
        )

    def overview(self) -> Overview:
        """Name the data and the posterior."""
        pairs = zip(self._dist.shape[:6], self._dist.rate[:6], strict=True)
        gammas = [f"Gamma(shape {shape:.10g}, rate {rate:.10g})" for shape, rate in pairs]
        if len(self.labels) > 6:
            gammas.append("...")
        return Overview(
            f"{counted(self.counts.sum(), 'event')} in {counted(len(self.labels), 'group')}",
            ", ".join(gammas),
        )


def parse_events(counts: object, entry: str, most: int) -> tuple[Labels, np.ndarray]:
    """Return the labels and the whole counts of at most so many groups or times."""
    own, values = read_labelled(repeated(counts, 1), "count", most, entry)
    labels = own or numbered(len(values))
    if not labels:
        raise InputError(f"There are no counts. Give the number of events for each {entry}.")
    wrong = (values < 0) | (values != np.floor(values))
    refuse_first(wrong, values, labels, "count", "which is no count. Give a whole number from 0")
    if values.sum() > MAX_TOTAL:
        total = shown(values.sum())
        raise InputError(
            f"The counts total {total}, and the limit is {MAX_TOTAL:g}. Use fewer data."
        )
    return labels, frozen(values.astype(np.int64))


NAMED = {
    # Hoff, A First Course in Bayesian Statistical Methods, section 3.2: children per woman.
    "births": NamedProblem(
        partial(GammaPoisson, [217, 66], [111, 44], shape=2, rate=1),
        Theme.EASY,
        "two rates, with some skew",
    ),
}
