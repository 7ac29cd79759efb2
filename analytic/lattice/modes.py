"""Divide a density among its modes, and learn the shape of each part."""

from dataclasses import dataclass

import numpy as np

from conjucheck.analytic.lattice.climbing import Climbers, distances
from conjucheck.analytic.lattice.integrand import Derived, Integrand, Nodes, measured_noise
from conjucheck.analytic.lattice.peaks import MOST_NOISE, not_computable
from conjucheck.analytic.lattice.ridges import follow_ridges
from conjucheck.analytic.lattice.tails import Tails, extended, read_tails
from conjucheck.analytic.numerics.special import log_sum_exp
from conjucheck.base.arrays import Floats
from conjucheck.base.errors import UnsupportedError, listing

# Peaks that are fewer sd apart share a lattice.
_NEAR = 7
# Student kernels keep the shares smooth, even far from every mode.
_DEGREES = 40
_MOST_MODES = 24
# A mode whose share of the mass, times its squared distance, has a lower log is left out.
_NEGLIGIBLE = -24


@dataclass(frozen=True, eq=False)
class Mode:
    """A peak with its part of the density, and the points from which to explore that part."""

    integrand: Integrand
    peak: Climbers
    seeds: Floats
    tails: Tails
    noise: float


def explored(integrand: Integrand, peaks: Climbers) -> Mode:
    """Follow the tails of the first peak. The others are only seeds."""
    peak = peaks.take([0])
    steps = 1e-4 * peak.frames.sum(axis=2) * np.linspace(0.5, 1.5, 4)[:, None]
    noise = float(measured_noise(integrand, np.repeat(peak.points, 4, axis=0), steps).max())
    if not noise < MOST_NOISE:
        raise not_computable(integrand.space)
    ridges = follow_ridges(integrand, peak, noise)
    tails = read_tails(integrand, ridges)
    on_ridges = np.vstack(tails.points)[np.concatenate(tails.logs) > 2 * _NEGLIGIBLE]
    return Mode(
        extended(integrand, ridges), peak, np.vstack([peaks.points, on_ridges]), tails, noise
    )


def that_matter(peaks: Climbers) -> Climbers:
    """Leave out the peaks that could move no figure."""
    offsets = np.matvec(np.linalg.pinv(peaks.frames[0], rtol=0), peaks.points - peaks.points[0])
    leverage = np.log1p(np.square(offsets).sum(axis=1))
    return peaks.take(peaks.log_masses - peaks.log_masses[0] + leverage > _NEGLIGIBLE)


def divided(integrand: Integrand, peaks: Climbers) -> list[Mode]:
    """Return parts that add up to the density, each of which is large about one group of peaks."""
    owners = np.full(len(peaks.points), -1)
    while (owners < 0).any():
        first = int(np.argmax(owners < 0))
        owners[(owners < 0) & (distances(peaks, first) < _NEAR)] = first
    leaders = np.unique(owners)
    if len(leaders) == 1:
        return [explored(integrand, peaks)]
    # An improper density has many seeming peaks on its plateau, and must be called improper.
    explored(integrand, peaks)
    if len(leaders) > _MOST_MODES:
        raise UnsupportedError(
            f"The posterior of {listing(integrand.space.names)} has more than {_MOST_MODES} modes."
        )
    kernels = peaks.take(leaders)
    return [
        explored(_Part(integrand, kernels, number), peaks.take(owners == leader))
        for number, leader in enumerate(leaders)
    ]


class _Part(Derived):
    """The density times one kernel's share of all the kernels."""

    def __init__(self, source: Integrand, kernels: Climbers, own: int) -> None:
        super().__init__(source)
        self._kernels = kernels
        self._inverses = np.linalg.pinv(kernels.frames, rtol=0)
        self._own = own

    @np.errstate(all="ignore")
    def _log_share(self, points: Floats) -> Floats:
        offsets = np.matvec(self._inverses, points[:, None] - self._kernels.points)
        falls = _DEGREES / 2 * np.log1p(np.square(offsets).sum(axis=2) / _DEGREES)
        logs = self._kernels.heights - falls
        return logs[:, self._own] - log_sum_exp(logs)

    def heights(self, points: Floats) -> Floats:
        return self.source.heights(points) + self._log_share(points)

    def nodes(self, points: Floats) -> Nodes:
        nodes = self.source.nodes(points)
        return nodes._replace(heights=nodes.heights + self._log_share(points))
