"""Cheap imitations of faults on the phone survey, which keep a run's own autocorrelation.

Four shares are three independent Betas: the first two together, and the split within each pair. A
correct run is taken apart into those, as normal scores, and put together wrongly.
"""

from functools import cache

import numpy as np
from scipy.special import betainc, expit, ndtr, ndtri

from benchmarks import chains
from benchmarks.correct import PHONES

COUNTS, PRIOR = PHONES.counts, PHONES.prior.alpha
SHAPES = COUNTS + PRIOR


def take_apart(draws):
    first, second, third, fourth = np.moveaxis(draws, -1, 0)
    shares = first + second, first / (first + second), third / (third + fourth)
    parts = [betainc(*shapes, share) for shapes, share in zip(_betas(SHAPES), shares, strict=True)]
    return ndtri(np.stack(parts, axis=-1))


def assemble(scores, shapes=SHAPES):
    pair, left, right = (
        np.interp(scores[..., index], *_quantile_table(*beta))
        for index, beta in enumerate(_betas(shapes))
    )
    rest = 1 - pair
    return np.stack([pair * left, pair * (1 - left), rest * right, rest * (1 - right)], axis=-1)


def _betas(shapes):
    a, b, c, d = map(float, shapes)
    return (a + b, c + d), (a, b), (c, d)


@cache
def _quantile_table(a, b):
    shares = expit(np.log(a / b) + np.linspace(-20, 20, 8001) * np.sqrt(1 / a + 1 / b))
    below, above = betainc(a, b, shares), betainc(b, a, 1 - shares)
    return np.where(below < above, ndtri(below), -ndtri(above)), shares


def with_sd(ratio):
    """Return the shapes that have the right means, and `ratio` times the right sd."""
    return SHAPES * ((SHAPES.sum() + 1) / ratio**2 - 1) / SHAPES.sum()


def shifted(size):
    """Return shapes whose last mean is about `size` sd too high."""
    return SHAPES + np.array([0, 0, 0, size * 7.5])


def dependent(scores, correlation):
    """Correlate the two splits. Every marginal stays exactly right."""
    mixed = scores.copy()
    mixed[..., 2] = correlation * scores[..., 1] + np.sqrt(1 - correlation**2) * scores[..., 2]
    return mixed


def _uncorrelated_but_dependent(scores, rng):
    mixed = dependent(scores, 0.6)
    mixed[..., 2] *= rng.choice([-1, 1], size=scores.shape[:2])
    return assemble(mixed)


def _without_tail(scores, mass):
    draws = assemble(scores)
    allowed = betainc(SHAPES[3], SHAPES[:3].sum(), draws[..., 3]) < 1 - mass
    steps = np.where(allowed, np.arange(draws.shape[1]), allowed.argmax(axis=1)[:, None])
    return np.take_along_axis(draws, np.maximum.accumulate(steps, axis=1)[..., None], axis=1)


def _run_in(scores, rng):
    starts = ndtri(rng.uniform(ndtr(-1.5), ndtr(1.5), size=(len(scores), 1, 3))) * 10
    return assemble(scores + starts * 0.85 ** np.arange(scores.shape[1])[:, None])


def _with_first_chain(scores, chain):
    return assemble(np.concatenate([chain, scores[1:]]))


def _crawling(scores, rng):
    return _with_first_chain(scores, 8 + chains.autoregressive(rng, scores[:1].shape, 20_000) / 2)


def _one_corrupt_draw(scores, rng):
    draws = assemble(scores)
    draws[rng.integers(len(draws)), rng.integers(1, draws.shape[1])] = 0.25
    return draws


def _heavy_tailed(scores, rng):
    """Bend every chain's scores alike, all the way through, into a shape that is no Dirichlet's."""
    return assemble(scores * (0.83 + 0.06 * scores**2))


def _as(shapes):
    return lambda scores, rng: assemble(scores, shapes)


# Each fault's maker, and the cause that should be offered for it, if there is one.
FAULTS = {
    "prior ignored": (_as(COUNTS + 1), "prior-ignored"),
    "data ignored": (_as(PRIOR), "data-ignored"),
    "data counted twice": (_as(SHAPES + COUNTS), "data-counted-twice"),
    "one count wrong, 42 for 41": (_as(SHAPES + np.array([0, 0, 0, 1])), "count-wrong"),
    "categories swapped": (_as(SHAPES[[0, 1, 3, 2]]), "categories-permuted"),
    "Jacobian dropped": (_as(SHAPES - 1), "jacobian-dropped"),
    "Jacobian doubled": (_as(SHAPES + 1), "jacobian-doubled"),
    "sd 5% too small": (_as(with_sd(0.95)), "too-narrow"),
    "sd 5% too large": (_as(with_sd(1.05)), "too-wide"),
    "a repeated chain": (lambda z, rng: _with_first_chain(z, z[-1:]), "repeated-chain"),
    "warm-up left in": (_run_in, "warm-up-left-in"),
    "a chain far off, barely moving": (_crawling, "stray-chain"),
    "a chain 1 sd off": (lambda z, rng: _with_first_chain(z, z[:1] + np.eye(3)[0]), "stray-chain"),
    "one corrupt draw": (_one_corrupt_draw, "corrupt-draw"),
    "tails too heavy, in all chains throughout": (_heavy_tailed, None),
    "right marginals, correlation 0.2": (lambda z, rng: assemble(dependent(z, 0.2)), None),
    "right marginals, uncorrelated but dependent": (_uncorrelated_but_dependent, None),
    "a 2.5% tail never visited": (lambda z, rng: _without_tail(z, 0.025), None),
    "a 1% tail never visited": (lambda z, rng: _without_tail(z, 0.01), None),
}
