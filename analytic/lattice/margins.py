"""The marginal distribution of a column, from its value or its law at each node of a rule.

Nodes alone would give a staircase. So one axis is integrated between them, along its lines.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from conjucheck.analytic.distributions.marginals import bounded, unbounded
from conjucheck.analytic.distributions.tabulated import Table, tabulate
from conjucheck.analytic.lattice.curves import mass_below
from conjucheck.analytic.lattice.laws import Law
from conjucheck.analytic.lattice.patch import Lines
from conjucheck.analytic.lattice.rule import Rule
from conjucheck.base.arrays import Floats, blocks, slices

type Cdf = Callable[[Floats], Floats]

# The trapezoid rule over the normal score of a law.
_SCORES = np.linspace(-5.6, 5.6, 15)
_SCORE_WEIGHTS = np.exp(-(_SCORES**2) / 2) / np.exp(-(_SCORES**2) / 2).sum()
_ALONE = np.linspace(-8, 8, 65)
_NEGLIGIBLE = 1e-11
_LEAST_TURN = 1e-5
# Beyond this many components, those that are nearly the same are merged.
_MANY = 1500
_ALIKE = 0.02


class _Axis(NamedTuple):
    """A patch's lines that have any mass, with their nodes numbered as in the whole rule."""

    lines: Lines
    rows: np.ndarray
    members: np.ndarray
    weights: Floats
    # The neighbours on each line, by the line's place in `rows`, and the smaller of their masses.
    pair_lines: np.ndarray
    firsts: np.ndarray
    seconds: np.ndarray
    pair_weights: Floats


class Margins:
    """Tabulates the columns of one rule, to about this error in a normal score."""

    def __init__(self, rule: Rule, error: float) -> None:
        self._weights = rule.weights
        self._error = error
        places = slices([len(patch.log_masses) for patch in rule.patches])
        self._patches = [
            [
                self._axis(patch.lines(axis), place)
                for axis in np.flatnonzero(~rule.is_discrete).tolist()
            ]
            for patch, place in zip(rule.patches, places, strict=True)
        ]

    def _axis(self, lines: Lines, place: slice) -> _Axis:
        members = lines.members + place.start
        weights = self._weights[members] * lines.is_own
        rows = np.flatnonzero(weights.sum(axis=1) > _NEGLIGIBLE)
        members, weights = members[rows], weights[rows]
        smaller = np.minimum(weights[:, :-1], weights[:, 1:])
        line, at = np.nonzero(smaller > _NEGLIGIBLE)
        pairs = line, members[line, at], members[line, at + 1], smaller[line, at]
        return _Axis(lines, rows, members, weights, *pairs)

    def of_function(
        self, values: Floats, low: float = -np.inf, high: float = np.inf
    ) -> tuple[Table, bool]:
        """Tabulate a column that has one value at each node, and lies between these bounds.

        Also tell whether it turns back at an extreme, where its table must then end early.
        """
        parts, turns = [], []
        for axes in self._patches:
            axis = max(axes, key=lambda own: own.pair_weights @ _moves(values, own))
            parts.append(
                _Along(axis, np.arange(len(axis.rows)), values[axis.members][None], np.ones(1))
            )
            turns.append(parts[-1].turns())
        bounds = np.array(low), np.array(high)
        centres = np.nan_to_num(unbounded(values, *bounds))
        cdf = _total(parts)
        table = self._table(lambda u: cdf(bounded(u, *bounds)[0]), centres, 0 * values)
        places, masses = np.hstack(turns)
        return _before_turns(table, unbounded(np.clip(places, low, high), *bounds), masses)

    def of_law(self, law: type[Law], details: Floats) -> Table:
        """Tabulate a column that has these parameters at each node."""
        if len(details) == 1:
            return Table(law(details).quantile(_ALONE[:, None])[:, 0], _ALONE)
        centres, widths = law(details).location
        weights = self._weights.copy()
        parts: list[Cdf] = []
        for axes in filter(None, self._patches):
            axis, lumpy = self._lumpy(axes, centres, widths)
            if len(lumpy):
                members = axis.members[lumpy]
                nodes, places = np.unique(members, return_inverse=True)
                values = law(details[nodes]).quantile(_SCORES[:, None])[:, places]
                parts.append(_Along(axis, lumpy, values, _SCORE_WEIGHTS))
                weights[nodes] = 0
        kept = np.flatnonzero(weights > _NEGLIGIBLE)
        if len(kept):
            parts.append(_mixture(law, details[kept], weights[kept]))
        return self._table(_total(parts), centres, widths)

    def _lumpy(
        self, axes: list[_Axis], centres: Floats, widths: Floats
    ) -> tuple[_Axis, np.ndarray]:
        """Return the lines on which the laws lie too far apart to overlap smoothly."""
        found = []
        for axis in axes:
            moves = _moves(centres, axis)
            overlaps = np.minimum(widths[axis.firsts], widths[axis.seconds]) / (moves + 1e-300)
            ripples = axis.pair_weights * np.exp(-2 * np.pi**2 * np.minimum(overlaps, 5) ** 2)
            by_line = np.bincount(axis.pair_lines, ripples, len(axis.rows))
            found.append((ripples @ moves, axis, by_line))
        _, axis, by_line = max(found, key=lambda each: each[0])
        order = by_line.argsort()
        return axis, order[by_line[order].cumsum() > self._error]

    def _table(self, cdf: Cdf, centres: Floats, widths: Floats) -> Table:
        has_mass = np.flatnonzero(self._weights > _NEGLIGIBLE)
        order = has_mass[centres[has_mass].argsort()]
        levels = self._weights[order].cumsum()
        low, centre, high = np.interp([0.16, 0.5, 0.84], levels, centres[order])
        width = np.hypot(
            (high - low) / 2, np.exp(self._weights[order] @ np.log(widths[order] + 1e-300))
        )
        return tabulate(cdf, float(centre), float(width), self._error)


def _total(parts: Sequence[Cdf]) -> Cdf:
    """Return the CDF that these parts add up to, with any mass that they left out put back."""
    total = np.sum([part(np.array([1e300])) for part in parts])
    return lambda knots: np.sum([part(knots) for part in parts], axis=0) / total


def _moves(values: Floats, axis: _Axis) -> Floats:
    return np.abs(values[axis.firsts] - values[axis.seconds])


class _Along:
    """The CDF of values of shape (share, line, node), which are smooth along the chosen lines."""

    def __init__(self, axis: _Axis, chosen: np.ndarray, values: Floats, shares: Floats) -> None:
        self._curves = axis.lines.curves
        rows = axis.rows[chosen]
        self._weights = np.outer(
            shares, axis.weights[chosen].sum(axis=1) / self._curves.totals[rows]
        ).ravel()
        self._fine = values.reshape(len(self._weights), -1) @ axis.lines.refine.T
        self._rows = np.tile(rows, len(shares))

    def __call__(self, knots: Floats) -> Floats:
        return mass_below(self._curves, self._rows, self._weights, self._fine, knots)

    def turns(self) -> Floats:
        """Return the values at which the function turns back, and the mass about each."""
        rises = np.diff(self._fine, axis=1)
        lines, places = np.nonzero(rises[:, 1:] * rises[:, :-1] < 0)
        masses = 2 * self._curves.masses[self._rows[lines], places] * self._weights[lines]
        return np.stack([self._fine[lines, places + 1], masses])[:, masses > _LEAST_TURN]


def _before_turns(table: Table, places: Floats, masses: Floats) -> tuple[Table, bool]:
    """Cut off a tail that consists largely of turns. Straight segments cannot follow those."""
    is_kept = np.ones(len(table.knots), dtype=bool)
    for sign in (-1, 1):
        beyond = (sign * places >= sign * table.knots[:, None]) @ masses
        is_turning = (beyond > ndtr(-sign * table.scores) / 3) & (sign * table.scores > 1)
        is_kept &= sign * table.knots < (sign * table.knots[is_turning]).min(initial=np.inf)
    return Table(table.knots[is_kept], table.scores[is_kept]), not is_kept.all()


def _mixture(law: type[Law], details: Floats, weights: Floats) -> Cdf:
    if len(weights) > _MANY and details.shape[1] == 2:
        details, weights = _merged(law, details, weights)
    parts = [(law(details[rows]), weights[rows]) for rows in blocks(len(weights), 40)]
    return lambda knots: np.sum([own.cdf(knots[:, None]) @ shares for own, shares in parts], axis=0)


def _merged(law: type[Law], details: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Average the parameters of laws that are nearly the same."""
    centres, widths = law(details).location
    levels = np.rint(np.log(widths) / _ALIKE)
    places = np.rint((centres - centres[0]) / (np.exp(levels * _ALIKE) * _ALIKE))
    _, groups = np.unique(levels + 1j * places, return_inverse=True)
    totals = np.bincount(groups, weights)
    return np.transpose(
        [np.bincount(groups, weights * each) / totals for each in details.T]
    ), totals
