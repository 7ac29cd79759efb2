"""Answers from independent exact draws, where no quadrature gives them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from conjucheck.base.arrays import Floats
from conjucheck.base.errors import UnsupportedError, listing
from conjucheck.core.posterior import discrete_columns
from conjucheck.core.questions import STANDARD_ERRORS
from conjucheck.core.variables import join
from conjucheck.questions.entries import Entries, Entry
from conjucheck.questions.laws import Figure, Law, error_of_score, error_of_share

_FEWEST_DRAWS, _MOST_DRAWS = 20_000, 200_000
# The draws have about so many values in all, and so many at a time.
_VALUES, _BLOCK_VALUES = 4_000_000, 500_000
# A larger share of draws without a value is refused.
_MOST_UNDEFINED = 1e-3
_MOST_SD_ERROR = 0.1


class Simulation:
    """Exact draws of a problem's entries. The seed is fixed, so that an answer never changes."""

    def __init__(self, entries: Entries) -> None:
        self.entries = entries
        self._posterior = posterior = entries.posterior
        count = np.clip(_VALUES // len(posterior.labels), _FEWEST_DRAWS, _MOST_DRAWS)
        self.count = int(round(count, -4))
        self._kept: list[Floats] = []

    def _columns(self) -> Iterator[Floats]:
        """Yield (draw, column) values. Unless they are many, later questions get them at once."""
        if self._kept:
            yield from self._kept
            return
        posterior = self._posterior
        rng = np.random.default_rng(0)
        size = min(_BLOCK_VALUES // len(posterior.labels) + 1, _FEWEST_DRAWS)
        kept = []
        for start in range(0, self.count, size):
            draws = posterior.draw(min(size, self.count - start), rng)
            columns = join(draws, posterior.variables)
            if self.count * len(posterior.labels) <= 2 * _VALUES:
                kept.append(columns)
            yield columns
        self._kept = kept

    def _may_tie(self, chosen: Sequence[Entry], values: Floats) -> bool:
        """Tell whether all are discrete. Continuous values are equal where floats run out."""
        is_discrete = discrete_columns(self._posterior.variables)
        is_whole = np.all(values == np.rint(values), axis=0) & (np.ptp(values, axis=0) > 0)
        pairs = zip(chosen, is_whole, strict=True)
        return all(whole if each.computes else is_discrete[each.place] for each, whole in pairs)

    @np.errstate(all="ignore")
    def law(self, chosen: Sequence[Entry], combine: Callable[..., Floats], bar: float = 0) -> Law:
        """Return the law of a function of two entries, or of one that is set against `bar`."""
        values = np.vstack([self.entries.values(chosen, each) for each in self._columns()])
        found = combine(*values.T)
        is_lost = np.isnan(found)
        if not self._may_tie(chosen, values):
            is_lost |= values[:, 0] == (values[:, 1] if len(chosen) == 2 else bar)
        _require_defined(is_lost.mean(), chosen)
        law = Law.of_draws(found[~np.isnan(found)], float(is_lost.mean()), self._posterior.error)
        return replace(law, sd=self._sd(chosen, values, found))

    def _sd(self, chosen: Sequence[Entry], values: Floats, found: Floats) -> Figure | None:
        """Return a difference's sd, allowing for the variance that the draws of its terms lack."""
        if any(each.computes for each in chosen):
            return None
        exact = self._posterior.marginals.take(np.array([each.place for each in chosen]))
        squares = np.square(found - found.mean())
        variance = squares.mean()
        unseen = np.sqrt(np.abs(exact.variance - values.var(axis=0))).sum() ** 2
        sd = np.sqrt(variance)
        chance = STANDARD_ERRORS * squares.std() / np.sqrt(len(squares))
        error = np.sqrt(variance + unseen + chance) - sd
        is_known = np.isfinite(exact.excess_kurtosis).all() and error < _MOST_SD_ERROR * sd
        return Figure(float(sd), float(error)) if is_known else None

    def largest(self, chosen: Sequence[Entry]) -> list[Figure]:
        """Return each entry's probability of being above all the others."""
        wins = np.zeros(len(chosen))
        lost = 0.0
        for columns in self._columns():
            values = self.entries.values(chosen, columns)
            alone = is_largest(values)
            wins += alone.sum(axis=0)
            if not self._may_tie(chosen, values):
                lost += np.count_nonzero(~alone.any(axis=1)) / self.count
        _require_defined(lost, chosen)
        error = self._posterior.error
        return [
            Figure(p, error_of_share(p, self.count) + float(lost) + error_of_score(p, error))
            for p in (wins / self.count).tolist()
        ]


def _require_defined(share: float, chosen: Sequence[Entry]) -> None:
    if share > _MOST_UNDEFINED:
        raise UnsupportedError(
            f"That question about {listing(each.label for each in chosen)} cannot be settled in "
            f"{share:.1%} of the posterior. There the values are not numbers, or are equal, as "
            "when they underflow. Ask about their logarithms or logits, if the model has those."
        )


def is_largest(values: Floats) -> np.ndarray:
    """Mark the entry of (..., entry) values that is above all the others, if one is."""
    is_top = values == values.max(axis=-1, keepdims=True)
    return is_top & (is_top.sum(axis=-1, keepdims=True) == 1)
