"""Scattered points at which to test a density's structure, and from which to search it."""

from typing import NamedTuple

import numpy as np
from scipy.special import logit

from conjucheck.analytic.lattice.scanning import Box
from conjucheck.base.arrays import Floats
from conjucheck.base.errors import UnsupportedError
from conjucheck.solving.section import Section

_PRIOR_DRAWS = 48
_SPREADS = np.array([0.3, 1, 1, 3]).repeat(8)
_TESTED = 3
# A vague prior's draws have logarithms far beyond any that floats can compute with.
_FARTHEST_LOGARITHM = 15
_FAR_LOGARITHM = 12.0
# About so many numbers are computed in a scan for narrow modes: a few hundredths of a second.
SCAN_WORK = 10_000_000


class Probes(NamedTuple):
    """Points at which the density is finite.

    The structure is tested at the `typical` ones. The search for modes chooses among the `starts`,
    and always climbs from the `hints`, where an earlier solution was contradicted.
    """

    typical: Floats
    starts: Floats
    hints: Floats

    def along(self, coordinates: np.ndarray) -> "Probes":
        """Return some of the coordinates."""
        return Probes(*(each[:, coordinates] for each in self))

    def with_hints(self, points: Floats, whole: Section) -> "Probes":
        """Return the probes with further hints. Those that have a density are tested too."""
        points = points[np.isfinite(points).all(axis=1)]
        inside = points[np.isfinite(whole.log_density(points))]
        return Probes(
            np.vstack([self.typical, inside]), self.starts, np.vstack([self.hints, points])
        )


def scattered(section: Section, rng: np.random.Generator) -> Probes:
    """Return the model's start, draws of its prior and points about both."""
    chart = section.chart
    start = chart.density.start
    prior = chart.density.prior_points(_PRIOR_DRAWS, rng)
    prior = prior[~np.isnan(prior).any(axis=1)]
    nearer = start + np.clip(prior - start, -_FARTHEST_LOGARITHM, _FARTHEST_LOGARITHM)
    prior = np.where(chart.is_logarithm, nearer, np.clip(prior, -1e100, 1e100))
    known = np.vstack([start, prior, np.where(chart.is_discrete, start, 0)])
    known = known[np.isfinite(section.log_density(known))]
    if not len(known):
        known = _first_finite(section, rng)
    anchor = known[0]
    scales = np.where(chart.is_logarithm, 1, 1 + np.abs(anchor) / 10)
    about = anchor + _SPREADS[:, None] * scales * rng.standard_normal((len(_SPREADS), chart.dim))
    about = _pulled_in(section, about, anchor)
    wide = np.where(chart.is_logarithm, about, anchor + (about - anchor) * 30)[8:24]
    wide = _rounded(section, wide)
    typical = np.vstack([about[8:], about, anchor])[:_TESTED]
    return Probes(typical, np.vstack([known, about, wide]), known[:0])


def _rounded(section: Section, points: Floats) -> Floats:
    return np.where(section.chart.is_discrete[section.coordinates], np.rint(points), points)


def _first_finite(section: Section, rng: np.random.Generator) -> Floats:
    start = section.chart.density.start
    spreads = np.geomspace(0.1, 1000, 400)[:, None]
    spreads = np.where(section.chart.is_logarithm, np.minimum(spreads, 5), spreads)
    points = _rounded(section, np.nan_to_num(start) + spreads * rng.standard_normal(spreads.shape))
    points = points[np.isfinite(section.log_density(points))]
    if not len(points):
        raise UnsupportedError(
            "The model's log density is not finite at its start, nor at any other point that was "
            "tried. Check that the data are possible under the model, or give initial values."
        )
    return points


def _pulled_in(section: Section, points: Floats, anchor: Floats) -> Floats:
    """Move each point toward the anchor until it has a density."""
    points = _rounded(section, points)
    outside = np.arange(len(points))
    for _ in range(12):
        outside = outside[~np.isfinite(section.log_density(points[outside]))]
        points[outside] = _rounded(section, anchor + (points[outside] - anchor) / 3)
    return np.delete(points, outside, axis=0)


def far_moves(section: Section, rng: np.random.Generator) -> Floats:
    """Return moves of every size, from those that show a small bend to those that meet any wall."""
    sizes = np.array([1, -1, 30, -30, 1e6, -1e6])[:, None]
    is_logarithm = section.chart.is_logarithm[section.coordinates]
    sizes = np.where(is_logarithm, np.clip(sizes, -_FAR_LOGARITHM, _FAR_LOGARITHM), sizes)
    directions = rng.uniform(0.5, 1, (3, section.size)) * rng.choice([-1, 1], (3, section.size))
    return sizes * directions.repeat(2, axis=0)


def box_of(section: Section, starts: Floats) -> Box:
    """Return the map from the unit cube to the starts' range, or to all of a bounded range."""
    chart = section.chart
    columns = chart.column_of[section.coordinates]
    is_between = (columns >= 0) & np.isfinite(chart.low[columns]) & np.isfinite(chart.high[columns])
    low, high = np.quantile(starts, [0.02, 0.98], axis=0)
    margin = (high - low) / 4

    def points_at(unit: Floats) -> Floats:
        spread = low - margin + unit * (high - low + 2 * margin)
        return _rounded(section, np.where(is_between, logit(unit), spread))

    return points_at
