"""Test a solution against the model's density, away from the points that built it."""

from collections.abc import Sequence

import numpy as np

from conjucheck.analytic.lattice.laws import Curve
from conjucheck.analytic.lattice.scanning import evenly
from conjucheck.base.arrays import Floats, Indices
from conjucheck.core.variables import join
from conjucheck.solving.block import Block
from conjucheck.solving.closed_forms import ClosedForm
from conjucheck.solving.given import Conditionals
from conjucheck.solving.probes import SCAN_WORK, Probes, box_of
from conjucheck.solving.section import Section
from conjucheck.solving.structure import swap_gaps

# A branch in a model can make a narrow hole, which only many draws would meet.
_FEW_DRAWS, _MANY_DRAWS = 100, 20_000
_MOST_VALUES = 1_000_000
_MOST_KEPT = 8
# Up to this logit, 1 minus a share keeps most of its digits.
_SATURATED = 12
# How far interpolation may be off within a radius of so many sd, and beyond it.
_RADIUS, _NEAR_GAP, _FAR_GAP = 3.3, 0.05, 1.0
_FARTHEST = 4.5


class Contradiction(Exception):
    """The model's density is not the solution's at these points, along these coordinates."""

    def __init__(self, points: Floats, coordinates: Indices, joins_blocks: bool = False) -> None:
        self.points = points[:_MOST_KEPT]
        self.coordinates = coordinates
        self.joins_blocks = joins_blocks


def draws_for(section: Section) -> int:
    """Return how many draws confirm a solution of these coordinates."""
    wanted = _FEW_DRAWS if section.chart.density.is_plain else _MANY_DRAWS
    return max(min(wanted, _MOST_VALUES // section.chart.dim), 20)


def _require(is_right: np.ndarray, section: Section, points: Floats, gaps: Floats) -> None:
    if not is_right.all():
        worst = np.argsort(-np.nan_to_num(np.abs(gaps[~is_right]), nan=np.inf), kind="stable")
        raise Contradiction(section.whole(points[~is_right][worst]), section.coordinates)


@np.errstate(all="ignore")
def drawn(whole: Section, form: ClosedForm, size: int, rng: np.random.Generator) -> Floats:
    """Return the coordinates of draws, kept from the bounds at which floats lose their digits."""
    chart = whole.chart
    variable, columns = form.named.variable, chart.columns[form.number]
    values = np.tile(chart.constrain(whole.base[None]), (size, 1))
    own = join(form.named.posterior().draw(size, rng), [variable])
    if variable.simplex:
        shares = np.maximum(own, 1e-7 / variable.shape[-1]).reshape(size, -1, variable.shape[-1])
        own = (shares / shares.sum(axis=2, keepdims=True)).reshape(size, -1)
    elif form.named.kind != "normal":
        own = np.clip(own, 1e-100, np.minimum(chart.high[columns] - 1e-7, 1e100))
    values[:, columns] = own
    return chart.unconstrain(values)[:, chart.coordinates[form.number]]


def log_density_of(whole: Section, form: ClosedForm, points: Floats) -> Floats:
    """Return a closed form's log density at its own coordinates."""
    chart = whole.chart
    x = whole.part(chart.coordinates[form.number]).whole(points)
    own = form.named.posterior().log_density(chart.constrain(x)[:, chart.columns[form.number]])
    return np.asarray(own) + chart.log_jacobian(x, form.number)


@np.errstate(all="ignore")
def explains(whole: Section, form: ClosedForm, probes: Probes) -> bool:
    """Tell whether a closed form has the model's density far away too, where a mode could be."""
    chart = whole.chart
    section = whole.part(chart.coordinates[form.number])
    own = probes.along(section.coordinates)
    size = min(draws_for(section), SCAN_WORK // chart.density.cost + _FEW_DRAWS)
    scan = box_of(section, own.starts)(evenly(size, section.size))
    points = np.vstack([own.typical[:1], own.hints, own.starts, scan])
    is_logarithm = chart.is_logarithm[section.coordinates]
    points = np.where(is_logarithm, np.clip(points, -_SATURATED, _SATURATED), points)
    logs = section.log_density(points)
    ours = log_density_of(whole, form, points)
    sizes = np.abs(ours) + np.abs(ours[0]) + np.abs(logs[0]) + np.abs(form.named.parameters).sum()
    return bool(np.all(np.abs(logs - ours - logs[0] + ours[0]) < 1e-6 + 1e-9 * sizes))


@np.errstate(all="ignore")
def confirm_closed_form(whole: Section, form: ClosedForm, rng: np.random.Generator) -> float:
    """Require one ratio of the model's density to the closed form's, and return its rounding."""
    section = whole.part(whole.chart.coordinates[form.number])
    points = drawn(whole, form, draws_for(section), rng)
    logs = section.log_density(points)
    gaps = logs - log_density_of(whole, form, points)
    gaps -= np.median(gaps)
    # The model's terms can be far larger than their sum.
    sizes = np.abs(form.named.parameters).sum() * (form.named.kind != "normal") * 30 + np.abs(logs)
    _require(
        np.abs(gaps) < 1e-7 + 1e-14 * sizes + 100 * form.error * section.size**0.5,
        section,
        points,
        gaps,
    )
    return float(np.median(np.abs(gaps)) * 3)


@np.errstate(all="ignore")
def confirm_outer(block: Block, rng: np.random.Generator) -> float:
    """Require that the rule's density is the integrand's, at draws that fall between its nodes.

    Return the mean gap between the two log densities.
    """
    given, rule = block.given, block.rule
    if not len(given.outer):
        return 0.0
    size = max(draws_for(block.section) // (20 if len(given.inner) else 1), _FEW_DRAWS)
    outer = rule.draw(size, rng)
    gaps = block.integrand.heights(outer) - rule.log_integral - rule.log_density(outer)
    radii = np.linalg.norm(rule.whiten(outer, np.zeros(outer.shape)), axis=1)
    allowed = np.select([radii < _RADIUS, radii < _FARTHEST], [_NEAR_GAP, _FAR_GAP], np.inf)
    points = given.joined(outer, block.section.base[block.section.coordinates[given.inner]])
    # Where rounding hides the density, the rule's own error has allowed for that.
    _require(~(np.abs(gaps) > allowed), block.section, points, gaps)
    return float(np.abs(gaps).mean(where=np.isfinite(gaps) & (radii < _RADIUS)))


@np.errstate(all="ignore")
def confirm_inner(block: Block, starts: Floats, rng: np.random.Generator) -> None:
    """Require that the conditional density is the model's, at its own draws and at other points."""
    given = block.given
    if not len(given.inner):
        return
    size = draws_for(block.section)
    nodes = block.rule.draw(min(size, _FEW_DRAWS) // 4, rng)
    for rows, conditionals in given.at(nodes):
        outer = nodes[rows]
        for turn in range(size // len(nodes)):
            white = rng.standard_normal((len(outer), len(given.inner)))
            if turn % 2:  # one coordinate far out, where a wall would stand
                far = rng.integers(white.shape[1], size=len(white))
                white[np.arange(len(white)), far] = rng.uniform(-5, 5, len(white))
            _compare(block, conditionals, outer, conditionals.colour(white))
    # A draw of the prior may lie in a spike, which no other draw would meet.
    starts = starts[: _FEW_DRAWS // 2]
    for rows, conditionals in given.at(starts[:, given.outer]) if given.law is Curve else ():
        inner = starts[rows][:, given.inner]
        is_near = np.abs(conditionals.whiten(inner)) < 4
        inner = np.where(is_near, inner, conditionals.colour(np.zeros(inner.shape)))
        _compare(block, conditionals, starts[rows][:, given.outer], inner)


def _compare(block: Block, conditionals: Conditionals, outer: Floats, inner: Floats) -> None:
    given, section = block.given, block.section
    points = given.joined(outer, np.nan_to_num(inner))
    logs = section.log_density(points)
    gaps = logs - conditionals.heights - conditionals.log_density(inner)
    allowed = given.precision * (30 + len(given.inner)) + 300 * conditionals.noise
    is_logarithm = section.chart.is_logarithm[section.coordinates[given.inner]]
    is_saturated = np.any(np.abs(inner) > _SATURATED, axis=1, where=is_logarithm)
    is_blurred = is_saturated | ~(allowed < 0.3) | ~np.isfinite(conditionals.heights)
    _require((np.abs(gaps) < allowed + 1e-13 * np.abs(logs)) | is_blurred, section, points, gaps)


def confirm_independence(
    whole: Section, parts: Sequence[Indices], draws: Floats, rng: np.random.Generator
) -> None:
    """Require that the parts can be swapped between draws, as they are and further out."""
    chart = whole.chart
    centre = np.median(draws, axis=0)
    spread = np.resize([1, 1, 2, 4], (len(draws), 1))
    reach = np.where(chart.is_logarithm, 8, np.inf)
    points = np.where(
        chart.is_discrete, draws, draws + np.clip((spread - 1) * (draws - centre), -reach, reach)
    )
    confirm_apart(whole, parts, points, rng)
    is_outside = ~np.isfinite(
        whole.log_density(np.where(chart.is_logarithm, draws.clip(-30, 18), draws))
    )
    if is_outside.any():
        raise Contradiction(draws[is_outside], whole.coordinates, joins_blocks=True)


def confirm_apart(
    whole: Section, parts: Sequence[Indices], points: Floats, rng: np.random.Generator
) -> None:
    """Require that pairs of these points can swap any of the parts."""
    if len(parts) < 2:
        return
    first, second = points, rng.permutation(points)
    is_swapped = np.zeros(first.shape, dtype=bool)
    for part in parts:
        is_swapped[:, part] = rng.random((len(first), 1)) < 0.5
    if (is_joined := swap_gaps(whole, first, second, is_swapped)).any():
        raise Contradiction(first[is_joined], whole.coordinates, joins_blocks=True)
