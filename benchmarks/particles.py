"""Correct ways of making draws that are no Markov chain, on the standard normal distribution.

Each takes a generator and the dimension. It returns (chain, draw, dim) normals and their log
weights, or None. Nothing here uses conjucheck.
"""

import numpy as np
from scipy import special, stats

from benchmarks import chains

_SIZE = 4000


def _as_chains(points, rng):
    """Return one population as one chain or, as often, cut into four."""
    count = rng.choice([1, 4])
    return points[: len(points) // 4 * 4].reshape(count, -1, points.shape[-1]), None


def _sd_for(ess, dim):
    """Return the sd of a normal proposal that leaves this share of effective draws."""
    root = ess ** (2 / dim)
    return np.sqrt((1 + np.sqrt(1 - root)) / root)


def importance(rng, dim, sd=1.0, shift=0.0, process=chains.independent, size=(1, _SIZE)):
    """Draws from a normal proposal."""
    noise = process(rng, (*size, dim))
    scores = shift + sd * noise
    return scores, (noise**2 - scores**2).sum(axis=-1) / 2


def flat_proposal(rng, dim):
    """A proposal that is flat far beyond the first coordinate, so that its centre weighs most."""
    scores = rng.standard_normal((*((1, _SIZE), (4, 1000), (_SIZE, 1))[rng.integers(3)], dim))
    scores[..., 0] = rng.uniform(-7.5, 7.5, scores.shape[:2])
    return scores, -(scores[..., 0] ** 2) / 2


def laplace(rng, dim, shape=3):
    """A Laplace approximation to the log of a Gamma, whose lower tail is heavier than its own."""
    exact, proposal = stats.loggamma(shape), stats.norm(np.log(shape), shape**-0.5)
    logs = proposal.rvs((1, _SIZE), random_state=rng)
    scores = rng.standard_normal((1, _SIZE, dim))
    scores[..., 0] = special.ndtri(special.gammainc(shape, np.exp(logs)))
    return scores, exact.logpdf(logs) - proposal.logpdf(logs)


def step_sizes(rng, dim, time, cosine=False):
    """A chain that is weighted by its step sizes, and slows down with them, as in SGLD."""
    steps = np.arange(1000)
    sizes = np.sin(np.pi * (steps + 20) / 1040) if cosine else (100 + steps) ** -0.55
    kept = np.exp(-2 / time * sizes / sizes.mean())
    scores = rng.standard_normal((4, 1000, dim))
    for step in steps[1:]:
        scores[:, step] *= np.sqrt(1 - kept[step] ** 2)
        scores[:, step] += kept[step] * scores[:, step - 1]
    return scores, np.tile(np.log(sizes), (4, 1))


def resampled(rng, dim, ess):
    """Importance sampling with this share of effective draws, and then multinomial resampling."""
    return _as_chains(chains.resampled(rng, (1, _SIZE, dim), _SIZE, _sd_for(ess, dim))[0], rng)


def sequential(rng, dim, particles):
    """The last stage of SMC: resample at a lower power, move only some particles, and reweight."""
    scores = 2 * rng.standard_normal((particles, dim))
    weights = special.softmax((scores**2).sum(axis=1) * (2**-2 - 1.4**-2) / 2)
    scores = scores[rng.choice(particles, particles, p=weights)]
    moved = rng.random(particles) < 0.7
    scores[moved] = 1.4 * rng.standard_normal((moved.sum(), dim))
    return scores[None], (scores**2).sum(axis=1)[None] * (1.4**-2 - 1) / 2


def resample_move(rng, dim, moves, step=2.38, ess=0.5):
    """Tempered SMC from 10 times the sd, with so many random-walk moves after each resampling."""
    sd, ratio = 10.0, _sd_for(ess, dim)
    points = sd * rng.standard_normal((_SIZE, dim))
    stages = int(np.ceil(np.log(sd) / np.log(ratio)))
    for narrower in np.geomspace(sd, 1, stages + 1)[1:]:
        weights = special.softmax((points**2).sum(axis=1) * (sd**-2 - narrower**-2) / 2)
        points, sd = points[rng.choice(_SIZE, _SIZE, p=weights)], narrower
        for _ in range(moves):
            new = points + step * sd / np.sqrt(dim) * rng.standard_normal(points.shape)
            gain = (points**2 - new**2).sum(axis=1) / sd**2 / 2
            points = np.where((gain > -rng.exponential(size=_SIZE))[:, None], new, points)
    return _as_chains(points, rng)


def nested(rng, dim, live):
    """Perfect nested sampling from a ball of radius 20, with its random error in the volumes."""
    count = (7 + 3 * dim) * live
    radii = 20 * np.exp(-np.cumsum(rng.exponential(size=count)) / live / dim)
    lines = rng.standard_normal((count, dim))
    scores = radii[:, None] * lines / np.linalg.norm(lines, axis=1, keepdims=True)
    return scores[None], (-(radii**2) / 2 - np.arange(count) / live)[None]


def dynamic_nested(rng, dim, live):
    """The same with a fifth of the live points, and four more batches over parts of the bulk."""
    depth = 7 + 3 * dim
    bulk = dim * np.log(20 / np.sqrt(dim))  # minus the log volume of the posterior's typical shell
    starts = np.append(0, bulk - np.sqrt(dim) * rng.uniform(0.5, 3, 4)).clip(0)
    ends = np.append(depth, bulk + np.sqrt(dim) * rng.uniform(1, 3, 4))
    batches = zip(starts, ends, strict=True)
    depths = [rng.uniform(a, b, rng.poisson((b - a) * live / 5)) for a, b in batches]
    depths = np.sort(np.concatenate(depths))
    alive = live / 5 * np.sum((starts <= depths[:, None]) & (depths[:, None] <= ends), axis=1)
    radii = 20 * np.exp(-depths / dim)
    lines = rng.standard_normal((len(radii), dim))
    scores = radii[:, None] * lines / np.linalg.norm(lines, axis=1, keepdims=True)
    return scores[None], (-(radii**2) / 2 - np.cumsum(1 / alive) - np.log(alive))[None]


def nested_and_resampled(rng, dim, live):
    """As after dynesty's ``resample_equal``: resampled systematically, and shuffled."""
    (scores,), (logs,) = nested(rng, dim, live)
    places = (rng.random() + np.arange(len(logs))) / len(logs)
    chosen = np.cumsum(special.softmax(logs))[:-1].searchsorted(places)
    return rng.permutation(scores[chosen])[None], None


def antithetic(rng, dim):
    """Each chain's second half mirrors its first: in the same order, backwards, or shuffled."""
    half = rng.standard_normal((4, 500, dim))
    order = (np.arange(500), np.arange(500)[::-1], rng.permutation(500))[rng.integers(3)]
    return np.concatenate([half, -half[:, order]], axis=1), None


def quasi_random(rng, dim):
    """One scrambled Sobol or Halton sequence, or a Latin hypercube, cut into chains."""
    engine = (stats.qmc.Sobol, stats.qmc.Halton, stats.qmc.LatinHypercube)[rng.integers(3)]
    levels = engine(dim, rng=rng).random(4096)
    return special.ndtri(levels).reshape(rng.choice([1, 4, 16]), -1, dim), None
