"""Several posteriors side by side."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from conjucheck.analytic.distributions.joined import Joined
from conjucheck.base.arrays import Floats, Seed, Series, Size, slices
from conjucheck.base.labels import Labels
from conjucheck.core.findings import Finding
from conjucheck.core.posterior import CoarseScores, Posterior, Scores
from conjucheck.core.variables import as_draws, join


class Product(Posterior):
    """The parts' variables, one after the other.

    Unless the parts are `independent`, dependence is judged only within each of them.
    """

    def __init__(self, parts: Sequence[Posterior], independent: bool = True) -> None:
        self.parts = tuple(parts)
        self.independent = independent or len(parts) == 1
        self.variables = tuple(variable for part in parts for variable in part.variables)
        self.labels = tuple(label for part in parts for label in part.labels)
        self.marginals = Joined([part.marginals for part in parts])
        self._columns = slices([len(part.labels) for part in parts])

    def draw(self, size: Size, seed: Seed = None) -> Floats | dict[str, Floats]:
        """Return draws by variable, or the array for a single one. The parts are independent."""
        rng = np.random.default_rng(seed)
        columns = [join(part.draw(size, rng), part.variables) for part in self.parts]
        return as_draws(np.concatenate(columns, axis=-1), self.variables)

    def log_density(self, columns: Floats, /) -> Floats | None:
        """Return the log density at (..., column) points, if the joint distribution is known."""
        terms = [part.log_density(own) for part, own in self.each(columns)]
        known = [term for term in terms if term is not None]
        if not self.independent or len(known) < len(terms):
            return None
        return np.sum(np.array(known), axis=0)

    def flaws(self, values: Floats) -> list[Finding]:
        """Say where the first faulty part leaves its support."""
        return next(filter(None, (part.flaws(own) for part, own in self.each(values))), [])

    def scores(self, values: Floats) -> Scores:
        """Score each part on its own."""
        every = [part.scores(own) for part, own in self.each(values)]
        # A lone score says nothing of dependence, unless it is independent of the others.
        least = 1 if self.independent else 2
        related = [each for each in every if len(each.joint) >= least]
        sizes = [len(each.joint) for each in related]
        alone = [
            each.marginal_only if len(each.joint) >= least else part.labels
            for part, each in zip(self.parts, every, strict=True)
        ]
        marginal = np.concatenate([each.marginal for each in every])
        return Scores(
            marginal,
            np.concatenate([marginal[:0], *(each.joint for each in related)]),
            tuple(name for each in related for name in each.joint_names),
            np.concatenate([each.rounding for each in every]),
            _directions(related) if self.independent else {},
            tuple(label for labels in alone for label in labels),
            () if self.independent else tuple(sizes),
            self._coarse(every),
        )

    def _coarse(self, every: Sequence[Scores]) -> tuple[CoarseScores, ...]:
        """Return the parts' coarse scores, in one set with all others if they are independent."""
        coarse = tuple(own for each in every for own in each.coarse)
        if not coarse or not self.independent:
            return coarse
        sets = [
            own
            for part, each in zip(self.parts, every, strict=True)
            for own in each.coarse or [_as_coarse(part.labels, each)]
        ]

        def rounded_alike(size: int, rng: np.random.Generator) -> Series:
            return np.concatenate([each.rounded_alike(size, rng) for each in sets])

        labels = tuple(label for each in coarse for label in each.labels)
        names = tuple(name for each in sets for name in each.names)
        seen = np.concatenate([each.seen for each in sets])
        return (CoarseScores(labels, names, seen, rounded_alike),)

    def each(self, values: Floats) -> list[tuple[Posterior, Floats]]:
        """Return each part with its own columns."""
        pairs = zip(self.parts, self._columns, strict=True)
        return [(part, np.ascontiguousarray(values[..., place])) for part, place in pairs]


def _directions(every: Sequence[Scores]) -> dict[str, Floats]:
    """Join the parts' directions of the same name into unit vectors over all joint scores."""
    sizes = [len(each.joint) for each in every]
    joined: dict[str, Floats] = defaultdict(lambda: np.zeros(sum(sizes)))
    for each, place in zip(every, slices(sizes), strict=True):
        for name, unit in each.directions.items():
            joined[name][place] = unit
    return {name: vector / np.linalg.norm(vector) for name, vector in joined.items()}


def _as_coarse(labels: Labels, scores: Scores) -> CoarseScores:
    """Return scores that rounding left normal, in the form of those that it did not."""

    def normal(size: int, rng: np.random.Generator) -> Series:
        return rng.standard_normal((len(scores.joint), 1, size), dtype=np.float32)

    return CoarseScores(labels, scores.joint_names, scores.joint, normal)
