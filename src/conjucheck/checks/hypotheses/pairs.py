"""Find the pairs of supposedly independent scores that look most related."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from conjucheck.base.arrays import Series
from conjucheck.base.labels import Labels
from conjucheck.base.vocabulary import Quantity

# Within a block the cost is quadratic. Only the strongest few pairs can be significant.
BLOCK = 512
_KEPT = 8
_MEAN_SIZE, _SD_OF_SIZE = np.float32(np.sqrt(2 / np.pi)), np.float32(np.sqrt(1 - 2 / np.pi))


class Feature(NamedTuple):
    """A score, or its standardised size, which shows dependence that leaves no correlation."""

    score: int
    is_size: bool


class Pair(NamedTuple):
    """Features of two scores."""

    first: Feature
    second: Feature

    def quantity(self, names: Labels) -> Quantity:
        """Return the product of the features, given the names of all scores."""

        def phrase(size: str) -> str:
            return " and ".join((size if each.is_size else "") + names[each.score] for each in self)

        scores = names[self.first.score], names[self.second.score]
        return Quantity(
            phrase("the extremeness of "), phrase("the absolute normal score of "), scores
        )


def products_of(scores: Series, pairs: Sequence[Pair]) -> Series:
    """Return the product of each pair's features."""
    products = np.ones((len(pairs), *scores.shape[1:]), dtype=np.float32)
    for product, pair in zip(products, pairs, strict=True):
        for score, is_size in pair:
            product *= _size(scores[score]) if is_size else scores[score]
    return products


def strongest_pairs(scores: Series, reference: Series | None = None) -> tuple[list[Pair], int]:
    """Return a few pairs, and the number of pairs that were looked at.

    They are those whose mean product is furthest from 0, or from that of the reference. Pairs are
    sought within blocks, so that time stays linear in the number of scores.
    """
    found: list[tuple[float, Pair]] = []
    looked_at = 0
    for start in range(0, len(scores) - 1, BLOCK - 1):
        products = _mean_products(scores[start : start + BLOCK])
        if reference is not None:
            products -= _mean_products(reference[start : start + BLOCK])
        size = len(products) // 2
        strengths = np.abs(np.triu(products, 1))
        strengths[np.arange(size), size + np.arange(size)] = 0  # a score's size depends on it
        looked_at += 2 * size * (size - 1)
        # The strongest pairs are among those of the rows with the strongest pairs.
        rows = np.argsort(-strengths.max(axis=1))[:_KEPT]
        for at in np.argsort(-strengths[rows], axis=None)[: min(_KEPT, 2 * size * (size - 1))]:
            place = int(rows[at // (2 * size)]), int(at % (2 * size))
            pair = Pair(*(Feature(start + each % size, each >= size) for each in place))
            found.append((strengths[place], pair))
    found.sort(key=lambda entry: -entry[0])
    return [pair for _, pair in found[:_KEPT]], looked_at


def _size(scores: Series) -> Series:
    return (np.abs(scores) - _MEAN_SIZE) / _SD_OF_SIZE


def _mean_products(scores: Series) -> Series:
    features = np.concatenate([scores, _size(scores)]).reshape(2 * len(scores), -1)
    products: Series = features @ features.T
    products /= features.shape[1]
    return products
