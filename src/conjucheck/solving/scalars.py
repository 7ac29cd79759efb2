"""Inner coordinates that are independent, given the outer, and of no known form.

One gradient has the slope of every such coordinate's log density. So all are moved at once, through
Gauss's points, and their slopes are integrated to give the densities.
"""

from functools import cache

import numpy as np
from numpy.polynomial.legendre import legint, legvander

from conjucheck.analytic.lattice.laws import CURVE_POINTS, Curve, legendre
from conjucheck.base.arrays import Floats, Indices
from conjucheck.solving.given import Conditionals, Given, Separate
from conjucheck.solving.section import Section

_MOST_NEWTON_STEPS = 40
# The values of t at which a tail is looked at, and how far its log density must fall.
_MARCH = (0.7, 1.2, 1.6, 2.0, 2.4, 2.9, 3.5, 4.2, 5.0, 6.0, 7.0, 8.5, 10.0, 12.0, 15.0)
_DEPTH = 24.0
_BEYOND = np.array([-30, -6, -2, 2, 6, 30])
_SIZES = tuple(CURVE_POINTS * factor for factor in (1, 2, 2, 4))
_GOOD_ENOUGH = 1e-7


class Scalars(Given):
    """Each inner coordinate is integrated numerically, at each outer point."""

    law = Curve
    words = "are independent, and each was integrated by quadrature"
    words_for_one = "was integrated by quadrature"
    precision = 2e-4
    evaluations = 60

    def __init__(self, section: Section, outer: Indices, typical: Floats) -> None:
        super().__init__(section, outer)
        chart = section.chart
        self._support = chart.support_of(section.coordinates[self.inner])
        # The variance of a value with one bound needs a longer upper tail.
        self._tilt = 2 * (np.isfinite(chart.low) != np.isfinite(chart.high))[self.columns]
        self._start = typical[0, self.inner]
        self.work = 4 * CURVE_POINTS * section.size

    def _gradients(self, outer: Floats, inner: Floats) -> Floats:
        gradients = self.section.gradient(self.joined(outer, np.nan_to_num(inner)))
        return gradients[:, self.inner].reshape(inner.shape)

    def _at(self, outer: Floats) -> Conditionals:
        is_inside = np.isfinite(self.section.log_density(self.joined(outer, self._start)))
        centres, widths = self._peaks(outer)
        scales = 2 * widths
        low, high = (sign * self._reach(outer, centres, sign * scales) for sign in (-1, 1))
        spans = np.stack([centres, scales, (high + low) / 2, (high - low) / 2], axis=-1)
        details = np.full((*centres.shape, 8 + CURVE_POINTS), np.nan)
        heights, noise = np.full((2, len(outer)), np.nan)
        rows = np.flatnonzero(np.isfinite(spans).all(axis=(1, 2)))
        for size in _SIZES:
            before = noise[rows]
            if len(rows):
                details[rows], heights[rows], noise[rows] = self._integrate(
                    outer[rows], spans[rows], size
                )
            spans[rows] = _widened(details[rows])
            is_wider = np.any(spans[rows, :, 3] > details[rows, :, 3], axis=1)
            rows = rows[(noise[rows] > _GOOD_ENOUGH) & (is_wider | ~(noise[rows] > before / 3))]
        noise += self._has_other_peak(outer, spans)
        return Separate(
            Curve, details, np.where(is_inside, heights, -np.inf), np.where(is_inside, noise, 0)
        )

    def _peaks(self, outer: Floats) -> tuple[Floats, Floats]:
        """Find each peak and its width by Newton's method, within a bracket."""
        x = np.tile(self._start, (len(outer), 1))
        widths = np.ones(x.shape)
        low, high = np.full(x.shape, -np.inf), np.full(x.shape, np.inf)
        boosts, earlier = np.ones(x.shape), np.full(x.shape, np.inf)
        rows = np.arange(len(outer))
        for step in range(_MOST_NEWTON_STEPS):
            at, gap = x[rows], 0.01 * widths[rows]
            slopes, ahead = self._gradients(outer[rows], np.stack([at, at + gap]))
            curvatures = np.maximum((slopes - ahead) / gap, 1e-300)
            is_open = ~((slopes**2 < 0.1 * curvatures) & (curvatures * gap**2 < 0.01))
            low[rows] = np.where(slopes > 0, at, low[rows])
            high[rows] = np.where(slopes < 0, at, high[rows])
            widths[rows] = np.minimum(curvatures**-0.5, 4 * widths[rows])
            # Down an exponential, Newton's steps all have one length, and so must be made to grow.
            is_slow = is_open & (slopes / earlier[rows] > 0.1)
            boosts[rows], earlier[rows] = np.where(is_slow, 2 * boosts[rows], 1), slopes
            reach = 3 * 1.5**step
            newton = at + np.clip(boosts[rows] * slopes / curvatures, -reach, reach)
            is_within = ~is_open | ((newton >= low[rows]) & (newton <= high[rows]))
            x[rows] = np.where(is_within, newton, (low[rows] + high[rows]) / 2)
            rows = rows[is_open.any(axis=1) & ~np.isnan(x[rows]).any(axis=1)]
            if not len(rows):
                break
        x[rows] = np.nan
        return x, widths

    def _reach(self, outer: Floats, centres: Floats, scales: Floats) -> Floats:
        """Return the t by which each tail has surely fallen far enough, or NaN."""
        ends = np.full(centres.shape, np.nan)
        falls, rates = np.zeros((2, *centres.shape))
        rows = np.flatnonzero(np.isfinite(centres).all(axis=1))
        for before, t in zip((0, *_MARCH), _MARCH, strict=False):
            if not len(rows):
                break
            own = scales[rows]
            is_open = np.isnan(ends[rows])
            slopes = self._gradients(outer[rows], centres[rows] + own * np.sinh(t) * is_open)
            rate = -own * np.cosh(t) * (slopes + self._tilt * (own > 0))
            # The geometric mean of two rates is below their average over the step.
            usual = (
                np.sqrt(np.maximum(rate, 0) * np.maximum(rates[rows], 0))
                if before
                else np.minimum(rate / 3, 3 * rate**0.25)
            )
            fall = falls[rows] + np.minimum(usual, np.maximum(rate, rates[rows])) * (t - before)
            share = np.log(_DEPTH / np.maximum(falls[rows], 0.1)) / np.log(
                fall / np.maximum(falls[rows], 0.1)
            )
            ends[rows] = np.where(
                is_open & (fall > _DEPTH), before + (t - before) * share, ends[rows]
            )
            falls[rows], rates[rows] = fall, rate
            rows = rows[np.isnan(ends[rows]).any(axis=1) & ~np.isnan(slopes).any(axis=1)]
        return ends

    def _integrate(self, outer: Floats, spans: Floats, size: int) -> tuple[Floats, Floats, Floats]:
        """Return the details, the log integral and its error, from so many gradients."""
        centres, scales, middles, halves = np.moveaxis(spans, -1, 0)

        def curve(places: Floats) -> tuple[Floats, Floats]:
            grown = np.exp(middles + halves * places[:, None, None])
            return centres + scales * (grown - 1 / grown) / 2, scales * halves * (
                grown + 1 / grown
            ) / 2

        points, weights, _ = legendre(size)
        inner, stretch = curve(points)
        logs, gradients = self.section.with_gradient(self.joined(outer, inner))
        slopes = gradients[:, self.inner].reshape(inner.shape) * stretch
        own = np.tensordot(_integrating(size, size), slopes, 1)
        # The model's own log density must be their sum, but for a constant.
        gaps = logs.reshape(size, -1) - own.sum(axis=2)
        nearness = weights[:, None] * np.exp(own - own.max(axis=0)).mean(axis=2)
        constant = np.average(gaps, axis=0, weights=nearness + 1e-300)
        noise = np.average(np.abs(gaps - constant), axis=0, weights=nearness + 1e-300)

        count = size + CURVE_POINTS // 2
        points, weights, _ = legendre(count)
        inner, stretch = curve(points)
        fine = np.tensordot(_integrating(size, count), slopes, 1)
        top = fine.max(axis=0)
        masses = np.exp(fine - top) * stretch * weights[:, None, None]
        totals = masses.sum(axis=0)
        masses /= totals
        moments, ends = _moments(self._support.constrain(inner), masses, weights)
        stored = np.tensordot(_integrating(size, CURVE_POINTS), slopes, 1)
        stored += np.log(curve(legendre(CURVE_POINTS)[0])[1])
        details = np.concatenate([spans, moments, np.moveaxis(stored, 0, -1)], axis=-1)
        noise += _unresolved(masses, count).sum(axis=1) + ends.max(axis=1)
        return details, constant + (top + np.log(totals)).sum(axis=1), noise

    def _has_other_peak(self, outer: Floats, spans: Floats) -> np.ndarray:
        """Tell where some density rises again, beyond its interval."""
        centres, scales, middles, halves = np.moveaxis(spans, -1, 0)
        signs = np.sign(_BEYOND)[:, None, None]
        inner = (
            centres + scales * np.sinh(middles + signs * halves) * np.abs(_BEYOND)[:, None, None]
        )
        # Further out, a logit or a logarithm has lost its digits, and its slope with them.
        is_bounded = self.section.chart.is_logarithm[self.section.coordinates[self.inner]]
        inner = np.where(is_bounded, np.clip(inner, centres - 20, centres + 20), inner)
        return np.any(self._gradients(outer, inner) * signs > 0, axis=(0, 2))


def _widened(details: Floats) -> Floats:
    """Return the spans, with any end moved out at which the density has not fallen far enough."""
    spans, heights = details[..., :4].copy(), details[..., 8:]
    points = legendre(CURVE_POINTS)[0]
    falls = heights.max(axis=-1, keepdims=True) - heights[..., [0, -1]]
    rates = (heights[..., [1, -2]] - heights[..., [0, -1]]) / (points[1] - points[0])
    moves = (
        np.clip((_DEPTH - falls) / np.abs(rates), 0, 0.5) * (falls < _DEPTH - 4) * spans[..., 3:]
    )
    spans[..., 2] += (moves[..., 1] - moves[..., 0]) / 2
    spans[..., 3] += moves.sum(axis=-1) / 2
    return spans


@cache
def _integrating(size: int, count: int) -> Floats:
    """Return the matrix from slopes at Gauss's points to their integral at another rule's."""
    return legvander(legendre(count)[0], size) @ legint(legendre(size)[2])


def _moments(values: Floats, masses: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Return the four moments on a last axis, and how much of the variance lies at the ends."""
    mean = np.einsum("k...,k...", masses, values)
    offsets = values - mean
    squares = masses * offsets * offsets
    variance = squares.sum(axis=0)
    third = np.einsum("k...,k...", squares, offsets) / variance**1.5
    fourth = np.einsum("k...,k...,k...", squares, offsets, offsets) / variance**2
    ends = (squares[[0, -1]] / variance + masses[[0, -1]]).sum(axis=0) / weights[0] / 20
    return np.stack([mean, variance, third, fourth - 3], axis=-1), ends


def _unresolved(masses: Floats, count: int) -> Floats:
    """Estimate the error of Gauss's rule, which is about the square of its series' last terms."""
    _, weights, to_series = legendre(count)
    return np.square(np.tensordot(to_series[-2:] / weights, masses, 1)).sum(axis=0)
