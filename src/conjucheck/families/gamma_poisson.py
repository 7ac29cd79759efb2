"""Poisson counts, with a Gamma prior on the rate of each."""

from collections.abc import Iterator, Mapping
from functools import cached_property, partial
from typing import TYPE_CHECKING, Self

import numpy as np

from conjucheck.analytic import Gamma
from conjucheck.base.arrays import Floats, Points, points_of
from conjucheck.base.documents import Document
from conjucheck.base.errors import InputError
from conjucheck.base.limits import MAX_TOTAL
from conjucheck.core import faults
from conjucheck.core.abilities import Overview, StanModel
from conjucheck.core.problem import Problem
from conjucheck.core.variables import Variable
from conjucheck.families.named import NamedProblem, Theme
from conjucheck.families.rates import parse_rates
from conjucheck.families.univariate import Univariate
from conjucheck.inputs.labelled import checked_labels
from conjucheck.models import stan_programs
from conjucheck.report.wording import counted

if TYPE_CHECKING:
    from pymc import Model

# A prior's rate or an exposure cannot be 0, but this share of the other is as good.
_NEGLIGIBLE = 1e-9


class GammaPoisson(Problem):
    """Counts of events, a Gamma prior on the rate behind each, and the exact posterior.

    Each count is Poisson with the mean ``rate * exposure``. The variable is ``rate``.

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

    def __init__(
        self, counts: object, exposure: object = 1, *, shape: object, rate: object
    ) -> None:
        self.labels, self.counts, self.exposure, self.prior = parse_rates(
            counts, exposure, shape, rate
        )
        self._dist = self.prior.update(self.counts, self.exposure)
        self.posterior, self.prior_marginals = self._posterior(self._dist), self.prior

    def _posterior(self, dist: Gamma) -> Univariate:
        return Univariate(Variable("rate", {"group": self.labels}), dist)

    def arguments(self) -> Mapping[str, object]:
        """Return the labels, counts, exposures and prior."""
        prior = {"shape": self.prior.shape, "rate": self.prior.rate}
        return {"labels": self.labels, "counts": self.counts, "exposure": self.exposure, **prior}

    @classmethod
    def from_arguments(cls, arguments: Document) -> Self:
        """Rebuild the problem."""
        rest = dict(arguments)
        labels = checked_labels(rest.pop("labels"))
        return cls(dict(zip(labels, rest.pop("counts"), strict=True)), **rest)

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
        from conjucheck.models.gamma_poisson import gamma_poisson

        return gamma_poisson(self.data(), self.labels)

    def stan_model(self) -> StanModel:
        """Return the problem as a Stan program with its data."""
        return stan_programs.gamma_poisson(self.data())

    @property
    def dim(self) -> int:
        """The number of unconstrained coordinates: the logarithm of each rate."""
        return len(self.labels)

    def log_density(self, x: Points) -> Points:
        """Return the log posterior of log rates, Jacobian included, up to a constant."""
        xp, points = points_of(x, (self.dim,), "log rates")
        offset = points - np.log(self._dist.mean)  # about the peak, where nothing cancels
        return (offset - xp.expm1(offset)) @ self._dist.shape

    def gradient(self, x: Points) -> Points:
        """Return the gradient of `log_density`."""
        return self._dist.shape - self._dist.rate * self.constrain(x)["rate"]

    def constrain(self, x: Points) -> dict[str, Points]:
        """Map log rates to ``{"rate": rates}``."""
        xp, points = points_of(x, (self.dim,), "log rates")
        return {"rate": xp.exp(points)}

    def unconstrain(self, values: Mapping[str, Points]) -> Points:
        """Map ``{"rate": rates}`` to log rates."""
        xp, rates = points_of(values["rate"], (self.dim,), "rates")
        return xp.log(rates)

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

    def overview(self) -> Overview:
        """Name the data and the posterior."""
        pairs = zip(self._dist.shape[:6], self._dist.rate[:6], strict=True)
        gammas = [f"Gamma(shape {shape:.10g}, rate {rate:.10g})" for shape, rate in pairs]
        return Overview(
            f"{counted(self.counts.sum(), 'event')} in {counted(len(self.labels), 'group')}",
            ", ".join(gammas + ["..."] * (len(self.labels) > 6)),
        )


NAMED = {
    # Hoff, A First Course in Bayesian Statistical Methods, section 3.2: children per woman.
    "births": NamedProblem(
        partial(GammaPoisson, [217, 66], [111, 44], shape=2, rate=1),
        Theme.EASY,
        "two rates, with some skew",
    ),
}
