"""Cheap imitations of correct samplers.

Each makes stationary standard normal chains of shape (chain, draw, dimension), which `to_simplex`
carries to a Dirichlet. Nothing here uses conjucheck, so the draws are an outside reference.
"""

from functools import cache

import numpy as np
from scipy import signal, special


def independent(rng, shape):
    return rng.standard_normal(shape)


def autoregressive(rng, shape, time):
    """AR(1) with `time` draws per effective draw; below 1 it is antithetic."""
    rho = (time - 1) / (time + 1)
    noise = rng.standard_normal(shape)
    noise[:, 1:] *= np.sqrt(1 - rho**2)
    return signal.lfilter([1], [1, -rho], noise, axis=1)


def smooth(rng, shape, time):
    """White noise under a Gaussian filter: differentiable paths, like underdamped dynamics."""
    width = time / (2 * np.sqrt(np.pi))
    kernel = np.exp(-0.5 * (np.arange(-int(4 * width), int(4 * width) + 1) / width) ** 2)
    noise = rng.standard_normal((shape[0], shape[1] + len(kernel) - 1, shape[2]))
    return signal.fftconvolve(noise, kernel[None, :, None] / np.linalg.norm(kernel), "valid", 1)


def sticky(rng, shape, time):
    """Exact draws, each kept for a geometric time."""
    moves = rng.random(shape[:2]) < 2 / (time + 1)
    latest = np.maximum.accumulate(np.where(moves, np.arange(shape[1]), 0), axis=1)
    return np.take_along_axis(rng.standard_normal(shape), latest[:, :, None], axis=1)


def two_speeds(rng, shape, time, slow_share):
    """A slow drift hidden under independent noise."""
    slow = autoregressive(rng, shape, time)
    return np.sqrt(slow_share) * slow + np.sqrt(1 - slow_share) * rng.standard_normal(shape)


def nuts_like(rng, shape):
    """Hamiltonian flights of random length: as with NUTS, squares mix half as well as means."""
    kept = rng.choice([-0.62, 0.62], size=shape[:2], p=[0.54, 0.46])
    signs = np.cumprod(np.sign(kept), axis=1)[:, :, None]
    return signs * autoregressive(rng, shape, 1.62 / 0.38)


def sticky_tails(rng, shape):
    """Independence Metropolis from too narrow a proposal, which lingers in the tails."""
    proposals = 0.85 * rng.standard_normal(shape)
    proposals[:, 0] = rng.standard_normal((shape[0], shape[2]))
    weights = (proposals**2).sum(axis=2) * (1 / 0.85**2 - 1) / 2
    hurdles = weights + rng.exponential(size=shape[:2])
    for chain in range(shape[0]):
        held, picks, weight = 0, [], weights[chain].tolist()
        for index, hurdle in enumerate(hurdles[chain].tolist()):
            held = index if hurdle > weight[held] else held
            picks.append(held)
        proposals[chain] = proposals[chain, picks]
    return proposals


def stretch_walkers(rng, shape):
    """Goodman and Weare's ensemble sampler, half the walkers at a time."""
    walkers, draws, dimension = shape
    half = walkers // 2
    stretches = (1 + rng.random((draws, 2, half, 1))) ** 2 / 2
    hurdles = -(dimension - 1) * np.log(stretches[..., 0]) - rng.exponential(size=(draws, 2, half))
    partners = rng.integers(half, size=(draws, 2, half))
    state, path = rng.standard_normal((2, half, dimension)), np.empty((draws, 2, half, dimension))
    for step in range(draws):
        for side in (0, 1):
            anchor, now = state[1 - side, partners[step, side]], state[side]
            proposal = anchor + stretches[step, side] * (now - anchor)
            accept = (now * now - proposal * proposal).sum(axis=1) / 2 > hurdles[step, side]
            now[accept] = proposal[accept]
        path[step] = state
    return path.reshape(draws, walkers, dimension).transpose(1, 0, 2)


def coupled_walkers(rng, shape, time, shared):
    """Walkers that drift together."""
    common = autoregressive(rng, (1, *shape[1:]), time)
    return np.sqrt(shared) * common + np.sqrt(1 - shared) * autoregressive(rng, shape, time)


def persistent_momentum(rng, shape, angle=0.3, kept=0.995):
    """Exact Hamiltonian flow whose momentum is seldom refreshed: each path is nearly a sine."""
    position, momentum = rng.standard_normal((2, shape[0], shape[2]))
    path, noise = np.empty(shape), np.sqrt(1 - kept**2) * rng.standard_normal(shape)
    cosine, sine = np.cos(angle), np.sin(angle)
    for step in range(shape[1]):
        momentum = kept * momentum + noise[:, step]
        position, momentum = (
            cosine * position + sine * momentum,
            cosine * momentum - sine * position,
        )
        path[:, step] = position
    return path


def resampled(rng, shape, particles, sd):
    """Importance sampling from a proposal `sd` times as wide, then multinomial resampling."""
    proposals = sd * rng.standard_normal((particles, shape[2]))
    weights = special.softmax((proposals**2).sum(axis=1) * (sd**-2 - 1) / 2)
    return proposals[rng.choice(particles, shape[:2], p=weights)]


def two_modes(rng, shape, stay, weight):
    """Independent draws within a mode, which is redrawn every `stay` draws. Both are visited.

    The lower mode holds the lowest `weight` of the mass, so these are the scores of any mixture
    whose modes lie far apart.
    """
    while True:
        lower = rng.random((shape[0], -(-shape[1] // stay), shape[2])) < weight
        if 0 < lower.mean() < 1:
            return _within_modes(rng, np.repeat(lower, stay, axis=1)[:, : shape[1]], weight)


def switching_modes(rng, shape, stay, weight):
    """As `two_modes`, but the mode is redrawn at random times, so some visits are brief."""
    while True:
        lower = special.ndtr(sticky(rng, shape, 2 * stay - 1)) < weight
        if 0 < lower.mean() < 1:
            return _within_modes(rng, lower, weight)


def _within_modes(rng, lower, weight):
    uniform = rng.random(lower.shape)
    return special.ndtri(np.where(lower, uniform * weight, 1 - uniform * (1 - weight)))


def reflected(rng, shape, time, lost):
    """A slow chain that is wrong: it never enters the lowest `lost` of the mass."""
    return special.ndtri(lost + (1 - lost) * special.ndtr(autoregressive(rng, shape, time)))


def random_walk(rng, size, log_density, starts, step):
    """Random-walk Metropolis on one coordinate, of shape (chain, draw)."""
    jumps, hurdles = step * rng.standard_normal(size), -rng.exponential(size=size)
    paths = []
    for point, moves, bars in zip(starts.tolist(), jumps.tolist(), hurdles.tolist(), strict=True):
        height, path = log_density(point), []
        for move, bar in zip(moves, bars, strict=True):
            if (proposed := log_density(point + move)) - height > bar:
                point, height = point + move, proposed
            path.append(point)
        paths.append(path)
    return np.array(paths)


_GRID = np.linspace(-8, 8, 16001)


def to_simplex(normals, alpha):
    """Carry one normal for each category to Dirichlet draws, through gamma quantiles."""
    return special.softmax(to_log_gammas(normals, alpha), axis=-1)


def to_log_gammas(normals, alpha):
    position = np.clip((normals - _GRID[0]) / (_GRID[1] - _GRID[0]), 0, len(_GRID) - 1.001)
    shapes, row = np.unique(alpha, return_inverse=True)
    table = np.concatenate([_log_gamma_quantiles(shape) for shape in shapes])
    below = position.astype(int)
    index = below + row * len(_GRID)
    return table[index] + (position - below) * (table[index + 1] - table[index])


@cache
def _log_gamma_quantiles(shape):
    if shape > 1e5:  # Wilson and Hilferty's cube, exact here to 1e-6 sd
        return np.log(shape) + 3 * np.log1p(_GRID / (3 * np.sqrt(shape)) - 1 / (9 * shape))
    lower = special.gammaincinv(shape, special.ndtr(_GRID))
    quantiles = np.where(_GRID < 0, lower, special.gammainccinv(shape, special.ndtr(-_GRID)))
    tiny = (special.log_ndtr(_GRID) + special.gammaln(shape + 1)) / shape
    return np.where(tiny < -40, tiny, np.log(np.maximum(quantiles, 1e-300)))


def sample(problem, *, draws, chains, seed, process=nuts_like, sd=1):
    """An imitation in the form of a conjucheck sampler. Any `sd` but 1 makes it wrong."""
    normals = process(np.random.default_rng(seed), (chains, draws, len(problem.labels)))
    return to_simplex(sd * normals, problem.prior.alpha + problem.counts)


def by_parity(problem, *, draws, chains, seed, sd):
    """Move the last share by 0.04 sd, up for an even count and down for an odd one."""
    normals = nuts_like(np.random.default_rng(seed), (chains, draws, len(problem.labels)))
    normals[..., -1] += 0.04 * (-1) ** problem.counts[-1] / np.sqrt(1 - problem.posterior.mean[-1])
    return to_simplex(sd * normals, problem.posterior.alpha)


def to_digits(values, digits):
    """Round to significant digits, as a text file does."""
    text = map(f"%.{digits}g".__mod__, values.ravel().tolist())
    return np.fromiter(map(float, text), float).reshape(values.shape)


def rounded_and_rescaled(values, decimals):
    rounded = values.round(decimals)
    return rounded / rounded.sum(axis=-1, keepdims=True)


def rounded_but_the_last(values, decimals):
    rounded = values[..., :-1].round(decimals)
    return np.concatenate([rounded, 1 - rounded.sum(axis=-1, keepdims=True)], axis=-1)
