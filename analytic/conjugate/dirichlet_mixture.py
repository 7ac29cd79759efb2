"""A mixture of Dirichlet distributions, which is conjugate to multinomial counts too."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from conjucheck.analytic.conjugate.dirichlet.distribution import Dirichlet
from conjucheck.analytic.distributions.beta import Beta
from conjucheck.analytic.distributions.mixtures import BetaMixture, mixed_score
from conjucheck.analytic.numerics.special import log_sum_exp
from conjucheck.base.arrays import Floats, blocks


class MixtureOfDirichlets:
    """Components over the same categories, and the logs of weights that need not sum to 1."""

    def __init__(self, components: Sequence[Dirichlet], log_weights: Floats) -> None:
        self.components = tuple(components)
        self.log_total = float(log_sum_exp(log_weights))
        self.log_weights = log_weights - self.log_total
        self.weights = np.exp(self.log_weights)

    def update(self, counts: Floats) -> "MixtureOfDirichlets":
        """Return the posterior, whose `log_total` is the log evidence."""
        evidences = [each.log_evidence(counts) for each in self.components]
        updated = [each.update(counts) for each in self.components]
        return MixtureOfDirichlets(updated, self.log_weights + evidences)

    @cached_property
    def marginals(self) -> tuple[BetaMixture]:
        """A mixture of Betas for each category."""
        shapes = np.array([[each.marginals.a, each.marginals.b] for each in self.components])
        kept = self.weights > 0
        return (BetaMixture(self.weights[kept], *shapes[kept].transpose(1, 2, 0)),)

    def draw(self, size: int, rng: np.random.Generator) -> Floats:
        """Return independent points."""
        chosen = rng.choice(len(self.weights), size, p=self.weights)
        points = np.empty((size, len(self.components[0])))
        for index, each in enumerate(self.components):
            points[chosen == index] = each.draw(int(np.sum(chosen == index)), rng)
        return points

    def log_parts(self, points: Floats) -> Floats:
        """Return each component's part of the density, in logs, of shape (point, component)."""
        logs = [each.log_density(points) for each in self.components]
        return self.log_weights + np.stack(logs, axis=1)

    def log_density(self, points: Floats) -> Floats:
        """Return the normalised log density."""
        return log_sum_exp(self.log_parts(points))

    def whiten(self, points: Floats, scores: Floats) -> Floats:
        """Score each share given those before it, which also reweight the components."""
        alpha = np.array([each.alpha for each in self.components])
        later = np.cumsum(alpha[:, ::-1], axis=1)[:, ::-1][:, 1:]
        rests = np.cumsum(points[:, ::-1], axis=1)[:, ::-1][:, 1:]
        logits = np.log(points[:, :-1]) - np.log(rests)
        white = scores[:, :-1].copy()
        log_weights = np.tile(self.log_weights, (len(points), 1, 1))
        # Many shares at once: the caller gives few points when there are many categories.
        for part in blocks(logits.shape[1] - 1, len(points) * len(alpha)):
            at = np.arange(1, logits.shape[1])[part]
            share = points[:, at - 1] / (points[:, at - 1] + rests[:, at - 1])
            earlier = Beta(alpha.T[at - 1], later.T[at - 1]).log_density(share[..., None])
            log_weights = log_weights[:, -1:] + np.cumsum(earlier, axis=1)
            weights = np.exp(log_weights - log_sum_exp(log_weights)[..., None])
            own = Beta(alpha.T[at], later.T[at]).normal_score(logits[:, at, None])
            found = mixed_score(np.reshape(own, (-1, len(alpha))), weights.reshape(-1, len(alpha)))
            white[:, at] = found.reshape(len(points), -1)
        return white
