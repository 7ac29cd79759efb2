"""Mass that no draw reached, and draws where there is next to no mass: in valleys, or far out."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import log_ndtr, ndtr, rel_entr

from conjucheck.base.arrays import MAX_SCORE, Floats, Indices, Series, blocks
from conjucheck.base.rounding import Rounding
from conjucheck.base.vocabulary import ON_SCORES
from conjucheck.checks.hypotheses.battery import Battery
from conjucheck.checks.hypotheses.budget import SHARES, Ranked
from conjucheck.core.findings import Finding, Kind, Unit
from conjucheck.core.posterior import Posterior, Scores, discrete_columns

# The stretch between two of these quantiles is cut into so many equally wide cells.
_LOWER_LEVELS = np.array([1e-5, 0.0005, 0.005, 0.03, 0.12, 0.27, 0.43])
_LEVELS = np.append(_LOWER_LEVELS, 1 - _LOWER_LEVELS[::-1])
_CELLS = 32
# A cell is in a valley if it holds less than this share of the average for its stretch.
_THIN = 0.05
# A CDF's differences say nothing below this.
_LEAST_MASS = 1e-15
# In a valley, values rise this many times as fast with their scores as they do in the middle.
_STEEP = 15
_INNER_SCORE = 4.3
_SCREENED_DRAWS = 4000

# Draws within this score, and with a mean square below this, cannot give a p-value under 0.1.
_FAR = 4.5
_WIDE = 2


@dataclass(frozen=True)
class Gap:
    """A variable's unvisited stretch, between two levels of its exact CDF."""

    name: str
    start: float
    end: float
    p_value: float

    @property
    def mass(self) -> float:
        """The exact probability of the stretch."""
        return self.end - self.start

    @property
    def is_end(self) -> bool:
        """Whether the stretch is a tail."""
        return self.start == 0 or self.end == 1

    def __str__(self) -> str:
        if self.is_end:
            side = "lowest" if self.start == 0 else "highest"
            return f"the {side} {self.mass:.1%} of the posterior"
        ends = f"{self.start:.1%} and {self.end:.1%}"
        return f"the {self.mass:.1%} of the posterior between the exact {ends} quantiles"

    def ranked(self) -> Ranked:
        """Return the gap as a finding."""
        p_value = min(self.p_value, 1.0)
        text = f"no draw reaches {self}"
        finding = Finding.about(
            Kind.UNVISITED_REGION, self.name, p_value, text, self.mass, Unit.PROBABILITY
        )
        # Beyond 99%, the draws are simply elsewhere, and other findings say where.
        return Ranked(-math.log1p(-min(self.mass, 0.99)), finding)


def find_gaps(scores: Series, battery: Battery) -> tuple[Gap, Gap]:
    """Return the least probable gap and the largest one, over all variables.

    With n effective draws, a given region of mass m is missed with probability exp(-m n). There are
    two ends at which that can happen, and about n places between the draws.
    """
    count = len(scores)
    size = scores[0].size
    spans = np.empty((3, 2, count))  # the lower end, the upper end and the widest inner gap
    spans[0, 0], spans[1, 1] = 0, 1
    copies = np.empty(count)
    for part in blocks(count, size):
        ordered = np.sort(scores[part].reshape(-1, size), axis=1)
        levels = ndtr(ordered)
        rows = np.arange(len(ordered))
        widest = np.diff(levels, axis=1, append=levels[:, -1:]).argmax(axis=1)
        ends = widest, np.minimum(widest + 1, size - 1)
        ties = (np.count_nonzero(ordered == ordered[rows, end, None], axis=1) for end in ends)
        copies[part] = sum(ties) / 2
        spans[0, 1, part] = levels[:, 0]
        spans[1, 0, part] = levels[:, -1]
        spans[2, :, part] = [levels[rows, end] for end in ends]
    location, spread = battery.location.averages, battery.spread.averages
    effective = size / np.maximum(np.maximum(location.time, spread.time), 1)
    dof = np.maximum(np.minimum(location.dof, spread.dof), 1e-9)
    mass = spans[:, 1] - spans[:, 0]
    # Copies in the middle hardly show in a mean or a spread, but leave wide gaps between them.
    worth = np.stack([effective, effective, np.minimum(effective, size / copies)])
    # Averaged over the chi-squared uncertainty of n itself.
    missed = (1 + 2 * mass * worth / dof) ** (-dof / 2)
    places = np.stack([np.ones(count), np.ones(count), effective])
    p_values = missed * places * 3 * count / SHARES[Kind.UNVISITED_REGION]

    def gap(flat_index: np.intp) -> Gap:
        # Two shares that sum to 1 have the same gap. The first is named, as in a likely cause.
        alike = np.isclose(mass, mass.flat[flat_index], rtol=1e-4, atol=0)
        variable, place = np.argwhere(alike.T)[0]
        start, end = spans[place, :, variable].tolist()
        return Gap(battery.location.names[variable], start, end, float(p_values.flat[flat_index]))

    return gap(p_values.argmin()), gap(mass.argmax())


def valleys(values: Floats, posterior: Posterior, scores: Scores, battery: Battery) -> list[Ranked]:
    """Find the column that has the most improbable share of its draws in valleys.

    Between modes, the CDF is so flat that scores look like any others. The valleys follow from the
    exact distribution alone. The draws only spare us the search in columns that have none.
    """
    columns = _with_steep_scores(values, scores.marginal)
    if not len(columns):
        return []
    dist = posterior.marginals.take(columns)
    found = []
    knots = dist.quantile(_LEVELS[:, None])
    with np.errstate(invalid="ignore"):  # a quantile can overflow
        edges = np.linspace(knots[:-1], knots[1:], _CELLS, endpoint=False, axis=1)
        edges = np.vstack([edges.reshape(-1, len(columns)), knots[-1:]])
        masses = np.diff(dist.cdf(edges), axis=0)
    is_exact = discrete_columns(posterior.variables) & (scores.rounding == 0)
    for column, own_edges, own_masses in zip(columns, edges.T, masses.T, strict=True):
        depths = _depths(own_masses)
        if depths.min() < 1:
            own = values[:, :, column]
            ends = (own, own) if is_exact[column] else _before_rounding(own)
            found += _crowding(own, _highest(depths, own_edges, *ends), depths, column, battery)
    return sorted(found, key=lambda each: each.finding.p_value)[:1]


def _with_steep_scores(values: Floats, scores: Series) -> Indices:
    """Return the columns in which some pair of neighbouring draws is far apart for its scores."""
    stride = max(1, scores[0].size // _SCREENED_DRAWS)
    rows = values.reshape(-1, len(scores))[::stride]
    flat = scores.reshape(len(scores), -1)
    low, high = len(rows) // 4, 3 * len(rows) // 4
    steep = []
    for part in blocks(len(scores), len(rows)):
        x, z = np.sort(rows[:, part].T, axis=1), np.sort(flat[part, ::stride], axis=1)
        with np.errstate(all="ignore"):
            usual = (x[:, high] - x[:, low]) / (z[:, high] - z[:, low])
            is_steep = np.diff(x) > _STEEP * usual[:, None] * (np.diff(z) + 1e-6)
        steep.append((is_steep & (np.abs(z[:, 1:] + z[:, :-1]) < 2 * _INNER_SCORE)).any(axis=1))
    return np.flatnonzero(np.concatenate(steep))


def _depths(masses: Floats) -> Floats:
    """Return for each cell the mass of all cells that are as thin, or 1 outside the valleys."""
    stretches = np.maximum(masses, 0).reshape(-1, _CELLS)
    with np.errstate(invalid="ignore"):
        thickness = (stretches / stretches.mean(axis=1, keepdims=True)).ravel()
    order = thickness.argsort()
    depths = np.empty(len(masses))
    depths[order] = _LEAST_MASS + np.cumsum(stretches.ravel()[order])
    return np.where(thickness < _THIN, depths, 1)


def _before_rounding(values: Floats) -> tuple[Floats, Floats]:
    """Return the interval behind each value, on whatever grid the values may lie."""
    low, high = Rounding.of(values[..., None]).cells(values.reshape(1, -1))
    spacings = np.diff(np.unique(values))
    reach = spacings.min() / 2 if len(spacings) else 0
    low, high = low.reshape(values.shape), high.reshape(values.shape)
    return np.minimum(low, values - reach), np.maximum(high, values + reach)


def _highest(depths: Floats, edges: Floats, low: Floats, high: Floats) -> Floats:
    """Return the depth of the shallowest cell that each interval touches."""
    padded = np.concatenate([[1], depths, [1, 1]])
    first, last = edges.searchsorted(low), edges.searchsorted(high)
    found = padded[first]
    wide = first < last
    found[wide] = np.maximum.reduceat(padded, np.ravel([first[wide], last[wide] + 1], "F"))[::2]
    return found


def _crowding(
    values: Floats, seen: Floats, depths: Floats, column: int, battery: Battery
) -> list[Ranked]:
    """Test the share of draws in valleys: by Markov's inequality, and by its own error bar."""
    inside = seen < 1
    if not inside.any():
        return []
    counts = _markov_ladder(seen.size)
    levels = np.sort(seen, axis=None)[counts - 1]
    by_markov = np.min(levels * seen.size / counts) * len(counts)
    mass = depths[depths < 1].max()
    share = battery.mixing.averages(inside[None].astype(np.float32))
    time = max(share.time[0], battery.spread.averages.time[column], 1)
    error = math.sqrt(time * max(share.variance[0], mass) / share.size)
    by_error_bar = share.p_value(np.maximum(share.mean - mass, 0) / error)[0]
    names = battery.location.names
    p_value = min(by_markov, by_error_bar) * 2 * len(names) / SHARES[Kind.VALLEY]
    # Describe the depth at which the draws are most in excess.
    ordered = np.sort(seen[inside])
    excess = rel_entr(np.arange(1, len(ordered) + 1) / seen.size, ordered)
    count = int(excess.argmax()) + 1
    level = ordered[excess.argmax()]
    deepest = np.unravel_index(seen.argmin(), seen.shape)
    text = (
        f"valleys that hold at most {level:.1g} of the posterior have "
        f"{count:,} of the {seen.size:,} draws, such as {values[deepest]:.4g} at chain "
        f"{deepest[0]}, draw {deepest[1]}"
    )
    size = count / seen.size
    finding = Finding.about(
        Kind.VALLEY, names[column], min(p_value, 1.0), text, size, Unit.PROBABILITY
    )
    return [Ranked(float(excess.max()), finding)]


def _markov_ladder(size: int) -> Indices:
    """Return the numbers of most improbable draws to which Markov's inequality is applied."""
    return np.unique(np.rint(np.geomspace(1, size, size.bit_length() // 2 + 1)).astype(int))


def outliers(scores: Scores, labels: tuple[str, ...]) -> list[Ranked]:
    """Find the quantity with the most improbable draws.

    If a share f of the draws lie in a tail of mass p, Markov's inequality bounds the chance of that
    by p / f, under any autocorrelation at all.
    """
    names = labels + scores.joint_names
    size = scores.marginal[0].size
    counts = _markov_ladder(size)
    factor = len(counts) * len(names) / SHARES[Kind.OUTLIER]
    worst: list[tuple[float, float, Ranked]] = []
    every = (*scores.marginal, *scores.joint)
    reaches = np.concatenate([np.abs(z).max(axis=(1, 2)) for z in (scores.marginal, scores.joint)])
    # No nearer draw can give a p-value below 1, so most series need no sorting.
    for index in np.flatnonzero(2 * ndtr(-reaches.astype(float)) * factor < 1):
        name = names[index]
        series = every[index]
        reach = float(reaches[index])
        if reach < _FAR and np.square(series).mean() < _WIDE:
            continue
        distances = np.sort(np.abs(series), axis=None)[size - counts].astype(float)
        p_value = float(np.min(2 * ndtr(-distances) * size / counts) * factor)
        chain, draw = np.unravel_index(np.abs(series).argmax(), series.shape)
        far = f"{reach:,.1f} sd out{ON_SCORES}" if reach < MAX_SCORE else "impossibly far"
        text = f"chain {chain}, draw {draw} lies {far}"
        size_seen = float(series[chain, draw])
        finding = Finding.about(Kind.OUTLIER, name, p_value, text, size_seen, Unit.SCORE)
        # Where most draws are far out, a shift or a spread describes them better than one draw.
        shares = counts / size
        excess = shares * (np.log(shares / 2) - log_ndtr(-distances)) * (shares < 0.5)
        worst.append((p_value, -reach, Ranked(float(excess.max()), finding)))
    return [min(worst, key=lambda entry: entry[:2])[2]] if worst else []
