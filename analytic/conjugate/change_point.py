"""The posterior of Poisson counts whose rate changes once. The columns are change and the rates."""

from functools import cached_property

import numpy as np

from conjucheck.analytic.distributions.gamma import Gamma
from conjucheck.analytic.distributions.gamma_table import TabulatedGammaMixture
from conjucheck.analytic.distributions.listed import Listed
from conjucheck.analytic.distributions.mixtures import GammaMixture
from conjucheck.analytic.numerics.special import log_sum_exp
from conjucheck.base.arrays import Floats

# Less probable change points cannot move a rate's quantiles.
_NEGLIGIBLE = 1e-20
# Up to this many change points, a sum for each value is as quick as a table.
_FEW_CHANGES = 300


class ChangePointPosterior:
    """The change is the number of counts in the first period, and is uniform from 1 to n - 1."""

    def __init__(self, counts: Floats, shape: float, rate: float) -> None:
        count = len(counts)
        first = np.arange(1.0, count)
        before = np.cumsum(counts)[:-1]
        self._shapes = shape + np.stack([before, counts.sum() - before], axis=1)
        self._rates = rate + np.stack([first, count - first], axis=1)
        # By Bayes' rule, the evidence is prior times likelihood over posterior, at any rates. At
        # equal rates only the posterior depends on the change, and no large terms cancel.
        pooled = (2 * shape + counts.sum()) / (2 * rate + count)
        logs = -Gamma(self._shapes, self._rates).log_density(pooled).sum(axis=1)
        logs -= logs.max()
        self.change = Listed(first, logs - log_sum_exp(logs))
        best = int(logs.argmax())
        given = Gamma(self._shapes[best], self._rates[best])
        each = np.repeat(given.mean, [best + 1, count - best - 1])
        joint = Gamma(counts + 1, 1).log_density(each).sum() - np.log(count - 1)
        joint += Gamma(shape, rate).log_density(given.mean).sum()
        self.log_evidence = float(joint - self.log_density(np.array([[best + 1, *given.mean]]))[0])

    @cached_property
    def marginals(self) -> tuple[Listed, GammaMixture]:
        """The marginals of the change and of the two rates."""
        kept = self.change.masses > _NEGLIGIBLE
        mixture = GammaMixture if kept.sum() <= _FEW_CHANGES else TabulatedGammaMixture
        rates = mixture(self.change.masses[kept], self._shapes[kept].T, self._rates[kept].T)
        return self.change, rates

    def _given(self, change: Floats) -> Gamma:
        index = np.clip(change, 1, len(self._shapes)).astype(int) - 1
        return Gamma(self._shapes[index], self._rates[index])

    def draw(self, size: int, rng: np.random.Generator) -> Floats:
        """Return independent points."""
        change = self.change.draw(size, rng)
        return np.hstack([change, self._given(change[:, 0]).draw(1, rng)[0]])

    def log_density(self, points: Floats) -> Floats:
        """Return the log probability of the change, plus the log density of the rates."""
        given = self._given(points[:, 0]).log_density(points[:, 1:]).sum(axis=1)
        return self.change.log_density(points[:, 0]) + given

    def whiten(self, points: Floats, scores: Floats) -> Floats:
        """Return the scores of the change, and of each rate given it."""
        return np.hstack([scores[:, :1], self._given(points[:, 0]).score(points[:, 1:])])
