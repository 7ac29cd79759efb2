"""Answers from independent exact draws, where no quadrature gives them."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from conjucheck.base.arrays import Floats
from conjucheck.base.errors import UnsupportedError, listing
from conjucheck.core.posterior import discrete_columns
from conjucheck.core.variables import join
from conjucheck.questions.entries import Entries, Entry
from conjucheck.questions.laws import Figure, Law, error_of_score, error_of_share

_FEWEST_DRAWS, _MOST_DRAWS = 20_000, 200_000
# The draws have about so many values in all, and so many at a time.
_VALUES, _BLOCK_VALUES = 4_000_000, 500_000
# A larger share of draws without a value is refused.
_MOST_UNDEFINED = 1e-3


def count_for(entries: Entries) -> int:
    """Return the number of draws for an answer."""
    count = np.clip(_VALUES // len(entries.posterior.labels), _FEWEST_DRAWS, _MOST_DRAWS)
    return int(round(count, -4))


def _batches(entries: Entries, chosen: Sequence[Entry]) -> Iterator[Floats]:
    """Yield (draw, entry) values. The seed is fixed, so that an answer is the same every time."""
    posterior = entries.posterior
    rng = np.random.default_rng(0)
    count = count_for(entries)
    size = _BLOCK_VALUES // max(len(posterior.labels), len(chosen)) + 1
    for start in range(0, count, size):
        draws = posterior.draw(min(size, count - start), rng)
        yield entries.values(chosen, join(draws, posterior.variables))


def _may_tie(entries: Entries, chosen: Sequence[Entry]) -> bool:
    """Tell whether equal values can be real. Those of continuous columns come from underflow."""
    is_discrete = discrete_columns(entries.posterior.variables)
    return any(each.computes or is_discrete[each.place] for each in chosen)


def _require_defined(share: float, chosen: Sequence[Entry]) -> None:
    if share > _MOST_UNDEFINED:
        raise UnsupportedError(
            f"That question about {listing(each.label for each in chosen)} has no value in "
            f"{share:.1%} of the posterior, as with 0 over 0 or values that underflow."
        )


@np.errstate(all="ignore")
def simulated_law(entries: Entries, chosen: Sequence[Entry], combine: Callable[..., Floats]) -> Law:
    """Return the law of a function of one or two entries."""
    values = np.vstack(list(_batches(entries, chosen)))
    found = combine(*values.T)
    is_lost = np.isnan(found)
    if len(chosen) == 2 and not _may_tie(entries, chosen):
        is_lost |= values[:, 0] == values[:, 1]
    _require_defined(is_lost.mean(), chosen)
    return Law.of_draws(found[~np.isnan(found)], float(is_lost.mean()), entries.posterior.error)


def simulated_largest(entries: Entries, chosen: Sequence[Entry]) -> list[Figure]:
    """Return each entry's probability of being above all the others."""
    wins = np.zeros(len(chosen))
    lost = 0.0
    may_tie = _may_tie(entries, chosen)
    for values in _batches(entries, chosen):
        alone = is_largest(values)
        wins += alone.sum(axis=0)
        lost += np.count_nonzero(np.isnan(values).any(axis=1) if may_tie else ~alone.any(axis=1))
    count = count_for(entries)
    _require_defined(lost / count, chosen)
    error = entries.posterior.error
    return [
        Figure(p, error_of_share(p, count) + float(lost / count) + error_of_score(p, error))
        for p in (wins / count).tolist()
    ]


def is_largest(values: Floats) -> np.ndarray:
    """Mark the entry of (..., entry) values that is above all the others, if one is."""
    is_top = values == values.max(axis=-1, keepdims=True)
    return is_top & (is_top.sum(axis=-1, keepdims=True) == 1)
