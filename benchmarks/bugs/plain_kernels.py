"""Kernels that need only the density. Each moves all chains at once; `bug` switches a fault on."""

import numpy as np

from benchmarks.bugs.target import accepted, where

_SLICE_WIDTH, _MOST_DOUBLINGS = 1.0, 4


def metropolis(target, z, rng, bug=None):
    def proposal():
        return z + 2.4 / target.dim**0.5 * rng.standard_normal(z.shape)

    new = proposal()
    while bug and (outside := np.isinf(target.log_density(new))).any():
        new = where(outside, proposal(), new)
    return where(accepted(target.log_density(new) - target.log_density(z), rng), new, z)


def blocked_metropolis(target, z, rng, bug=None):
    """Two sweeps over two blocks, each of which remembers the density where it last left off."""
    heights = [target.log_density(z)] * 2
    for block in (0, 1, 0, 1):
        own = np.arange(target.dim) % 2 == block
        new = z + own * 2.4 / max(own.sum(), 1) ** 0.5 * rng.standard_normal(z.shape)
        now, height = heights[block if bug else 1 - block], target.log_density(new)
        moves = accepted(height - now, rng)
        z, heights[block] = where(moves, new, z), np.where(moves, height, now)
    return z


def ensemble_size(dim):
    return 2 * max(dim + 1, 4)


def _by_halves(move, target, z, rng, own_half=False):
    """Move each half of many small ensembles, by partners from the other half."""
    half = ensemble_size(target.dim) // 2
    z = z.copy()
    walkers = z[: len(z) // (2 * half) * 2 * half].reshape(-1, 2, half, target.dim)
    for side in (0, 1):
        now, others = walkers[:, side], walkers[:, 1 if own_half else 1 - side]
        order = rng.random((len(now), half, half)).argsort(axis=-1)[..., :3]
        partners = others[np.arange(len(now))[:, None, None], order]
        new, log_jacobian = move(now, *np.moveaxis(partners, 2, 0))
        gain = target.log_density(new) - target.log_density(now) + log_jacobian
        walkers[:, side] = where(accepted(gain, rng), new, now)
    return z


def stretch(target, z, rng, bug=None):
    def move(now, partner, *_):
        factor = (1 + 2 * rng.random(now.shape[:2])) ** 2 / 3
        power = target.dim - (bug != "exponent")
        return partner + factor[..., None] * (now - partner), power * np.log(factor)

    return _by_halves(move, target, z, rng, own_half=bug == "own half")


def snooker(target, z, rng, bug=None):
    """The bug takes the root of a distance that is no longer squared."""
    power = 0.5 if bug else 1

    def move(now, anchor, first, second):
        distance = np.linalg.norm(now - anchor, axis=-1, keepdims=True)
        line = (now - anchor) / distance**power
        new = now + 1.7 * line * ((first - second) * line).sum(axis=-1, keepdims=True)
        ratio = np.linalg.norm(new - anchor, axis=-1) / distance[..., 0]
        return new, power * (target.dim - 1) * np.log(ratio)

    return _by_halves(move, target, z, rng)


def _slice_through(target, z, rng):
    """Return a random direction for each chain, and a test of the points along it."""
    line = rng.standard_normal(z.shape)
    # "Right" always means the same, as in a sampler that goes coordinate by coordinate.
    line *= _SLICE_WIDTH * np.sign(line[:, :1]) / np.linalg.norm(line, axis=1, keepdims=True)
    level = target.log_density(z) - rng.exponential(size=len(z))
    return line, lambda t: target.log_density(z + t[..., None] * line) > level


def _shrink(bracket, is_inside, rng):
    found, searching = np.zeros(bracket.shape[1]), np.ones(bracket.shape[1], dtype=bool)
    while searching.any():
        t = rng.uniform(*bracket)
        hit = searching & is_inside(t)
        found[hit], searching = t[hit], searching & ~hit
        bracket = np.where([t < 0, t > 0] & searching, t, bracket)
    return found[:, None]


def stepping_slice(target, z, rng, bug=None):
    """The bug puts the right end of the first bracket a whole width from the point."""
    (line, inside), left = _slice_through(target, z, rng), rng.random(len(z))
    bracket = 2 * np.array([-left, np.ones(len(z)) if bug else 1 - left])
    while (grows := inside(bracket)).any():
        bracket += grows * [[-2], [2]]
    return z + _shrink(bracket, inside, rng) * line


def doubling_slice(target, z, rng, bug=None):
    """Neal's slice sampler with doubling. The bug leaves out its acceptance test."""
    line, inside = _slice_through(target, z, rng)
    bracket = (np.array([[0], [1]]) - rng.random(len(z))) / 2
    for _ in range(_MOST_DOUBLINGS):
        left = rng.random(len(z)) < 0.5
        bracket += inside(bracket).any(axis=0) * np.ptp(bracket, axis=0) * [-1 * left, ~left]

    def is_acceptable(t):
        ends, parted, fine = bracket, False, inside(t)
        for _ in range(0 if bug else _MOST_DOUBLINGS):
            middle, is_wide = ends.mean(axis=0), np.ptp(ends, axis=0) > 0.55
            parted = parted | (is_wide & ((middle > 0) != (middle > t)))
            ends = np.where([t >= middle, t < middle] & is_wide, middle, ends)
            fine &= ~(parted & ~inside(ends).any(axis=0))
        return fine

    return z + _shrink(bracket.copy(), is_acceptable, rng) * line
