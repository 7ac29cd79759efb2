"""Several posteriors side by side."""

from collections.abc import Sequence

import numpy as np

from conjucheck.core.arrays import Floats, Indices
from conjucheck.core.posterior import Marginals, Posterior, Scores, Seed, Size
from conjucheck.core.records import Finding
from conjucheck.core.variables import join, split


class Product(Posterior):
    """The parts' variables, one after the other.

    Unless the parts are `independent`, dependence is judged only within each of them.
    """

    def __init__(self, parts: Sequence[Posterior], independent: bool = True) -> None:
        self.parts, self._independent = tuple(parts), independent or len(parts) == 1
        self.variables = tuple(variable for part in parts for variable in part.variables)
        self.labels = tuple(label for part in parts for label in part.labels)
        sizes = [len(part.labels) for part in parts]
        self.marginals = _Joined([part.marginals for part in parts], sizes)
        self._columns = _slices(sizes)

    def draw(self, size: Size, seed: Seed = None) -> Floats | dict[str, Floats]:
        """Return draws by variable, or the array for a single one. The parts are independent."""
        rng = np.random.default_rng(seed)
        columns = [join(part.draw(size, rng), part.variables) for part in self.parts]
        named = split(np.concatenate(columns, axis=-1), self.variables)
        return named if len(named) > 1 else named[self.variables[0].name]

    def log_density(self, columns: Floats, /) -> Floats | None:
        """Return the log density at (..., column) points, if the joint distribution is known."""
        terms = [part.log_density(own) for part, own in self._each(columns)]
        known = [term for term in terms if term is not None]
        return (
            np.sum(np.array(known), axis=0)
            if self._independent and len(known) == len(terms)
            else None
        )

    def flaws(self, values: Floats) -> list[Finding]:
        """Say where the first faulty part leaves its support."""
        return next(filter(None, (part.flaws(own) for part, own in self._each(values))), [])

    def scores(self, values: Floats) -> Scores:
        """Score each part on its own."""
        every = [part.scores(own) for part, own in self._each(values)]
        # A lone score says nothing of dependence, unless it is independent of the others.
        least = 1 if self._independent else 2
        related = [each for each in every if len(each.joint) >= least]
        sizes = [len(each.joint) for each in related]
        directions: dict[str, Floats] = {}
        for each, place in zip(related, _slices(sizes), strict=True):
            for name, unit in each.directions.items() if self._independent else ():
                directions.setdefault(name, np.zeros(sum(sizes)))[place] = unit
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
            {name: unit / np.linalg.norm(unit) for name, unit in directions.items()},
            tuple(label for labels in alone for label in labels),
            () if self._independent else tuple(sizes),
        )

    def _each(self, values: Floats) -> list[tuple[Posterior, Floats]]:
        pairs = zip(self.parts, self._columns, strict=True)
        return [(part, np.ascontiguousarray(values[..., place])) for part, place in pairs]


def _slices(sizes: Sequence[int]) -> list[slice]:
    ends = np.cumsum([0, *sizes]).tolist()
    return list(map(slice, ends[:-1], ends[1:]))


class _Joined:
    """Several vectors of distributions that answer as one."""

    def __init__(self, dists: Sequence[Marginals], sizes: Sequence[int]) -> None:
        self._dists, self._columns = dists, _slices(sizes)
        self.mean, self.variance, self.excess_kurtosis = (
            np.concatenate([getattr(dist, name) for dist in dists])
            for name in ("mean", "variance", "excess_kurtosis")
        )

    def cdf(self, x: Floats, /) -> Floats:
        return self._apply("cdf", x)

    def log_density(self, x: Floats, /) -> Floats:
        return self._apply("log_density", x)

    def quantile(self, p: Floats, /) -> Floats:
        return self._apply("quantile", p)

    def eti(self, prob: float, /) -> Floats:
        return np.concatenate([dist.eti(prob) for dist in self._dists])

    def hdi(self, prob: float, /) -> Floats:
        return np.concatenate([dist.hdi(prob) for dist in self._dists])

    def take(self, columns: Indices, /) -> Marginals:
        owners = np.searchsorted([place.stop for place in self._columns], columns, "right")
        dists = [
            self._dists[owner].take(np.array([column - self._columns[owner].start]))
            for owner, column in zip(owners, columns, strict=True)
        ]
        return _Joined(dists, [1] * len(dists))

    def _apply(self, method: str, x: Floats) -> Floats:
        points, _ = np.broadcast_arrays(x, self.mean)
        pairs = zip(self._dists, self._columns, strict=True)
        return np.concatenate(
            [getattr(dist, method)(points[..., at]) for dist, at in pairs], axis=-1
        )
