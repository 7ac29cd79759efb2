"""Find the pairs of supposedly independent scores that look most related."""

import numpy as np

from conjucheck.target import Series

# Within a block the cost is quadratic. Only the strongest few pairs can be significant.
BLOCK, _KEPT = 512, 8
_MEAN_SIZE, _SD_OF_SIZE = np.float32(np.sqrt(2 / np.pi)), np.float32(np.sqrt(1 - 2 / np.pi))


def most_related(scores: Series, names: tuple[str, ...]) -> tuple[tuple[str, ...], Series, int]:
    """Return a few pairs' names and products, and the number of pairs that were looked at.

    Each score enters as itself and as its standardised size, which shows dependence that leaves no
    correlation. Pairs are sought within blocks, so that time stays linear in the number of scores.
    """
    found: list[tuple[float, str, Series]] = []
    looked_at = 0
    for start in range(0, len(scores) - 1, BLOCK - 1):
        block, named = scores[start : start + BLOCK], names[start : start + BLOCK]
        features = np.concatenate([block, (np.abs(block) - _MEAN_SIZE) / _SD_OF_SIZE])
        labels = [*named, *(f"the extremeness of {name}" for name in named)]
        flat = features.reshape(len(features), -1)
        first, second = np.triu_indices(len(features), 1)
        others = second - first != len(block)  # a score's own size depends on it
        first, second = first[others], second[others]
        strengths = np.abs((flat @ flat.T)[first, second])
        looked_at += len(strengths)
        for pair in np.argpartition(-strengths, min(_KEPT, len(strengths)) - 1)[:_KEPT]:
            i, j = first[pair], second[pair]
            found.append(
                (strengths[pair], f"{labels[i]} and {labels[j]}", features[i] * features[j])
            )
        found = sorted(found, key=lambda entry: -entry[0])[:_KEPT]
    return tuple(entry[1] for entry in found), np.stack([entry[2] for entry in found]), looked_at
