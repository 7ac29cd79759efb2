"""Find the exact posterior of a density: split it, solve each part, and confirm the whole."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from conjucheck.base.arrays import Floats, Indices
from conjucheck.base.errors import StructureError, UnsupportedError, listing
from conjucheck.base.limits import MAX_CATEGORIES, MAX_SAMPLED_CATEGORIES
from conjucheck.core.density import Density
from conjucheck.solving import confirmation
from conjucheck.solving.block import Block
from conjucheck.solving.budget import Budget
from conjucheck.solving.chart import Chart
from conjucheck.solving.closed_forms import ClosedForm, closed_form
from conjucheck.solving.confirmation import Contradiction
from conjucheck.solving.entries import without_repeats
from conjucheck.solving.joint import Blocks, log_integral_of
from conjucheck.solving.pieces import solve_pieces
from conjucheck.solving.plans import require_few
from conjucheck.solving.probes import Probes, scattered
from conjucheck.solving.section import Section, whole_of
from conjucheck.solving.structure import components, interactions
from conjucheck.solving.walls import confined, walled_off

_ATTEMPTS = 3
# A log density of this size would round away the changes of one small block.
_HUGE = 1e6
_TOLERANCE = 1e-6


class Solution(NamedTuple):
    """Closed forms, and the blocks of all other variables.

    `density` is the model's own, and `whole` may have other coordinates. `log_integral` is that
    of the whole density, and `rounding` is what the closed forms add to its error.
    """

    density: Density
    whole: Section
    forms: list[ClosedForm]
    blocks: list[Block]
    joint: Blocks | None
    log_integral: float
    rounding: float
    has_wall: bool


@np.errstate(all="ignore")
def solve_density(density: Density, budget: Budget, hints: Floats) -> Solution:
    """Return the solution, or raise `UnsupportedError`. `hints` are values that it must explain."""
    count = sum(each.size for each in density.variables)
    if count > MAX_CATEGORIES:
        raise UnsupportedError(
            f"The model has {count:,} parameters, and the limit is {MAX_CATEGORIES:,}."
        )
    rng = np.random.default_rng(0)
    density = without_repeats(density)
    whole, probes = _explored(density, budget, hints, rng)
    if walled := confined(whole, probes, rng):
        whole, probes = _explored(walled, budget, hints, rng)
    may_split = True
    for _ in range(_ATTEMPTS):
        try:
            solution = _attempt(whole, probes, may_split, rng)
            return solution._replace(density=density, has_wall=walled is not None)
        except UnsupportedError as error:
            if type(error) is UnsupportedError and (names := walled_off(whole, probes, rng)):
                wall = f"The likely cause is a wall in {listing(names)}, where the density ends."
                raise UnsupportedError(f"{error} {wall}") from None
            raise
        except Contradiction as contradiction:
            names = whole.chart.names_of(contradiction.coordinates)
            may_split &= not contradiction.joins_blocks
            probes = probes.with_hints(contradiction.points, whole)
    raise UnsupportedError(
        f"No solution agreed with the model's density of {listing(names)} everywhere. It has a "
        "hole, a wall, a narrow spike or a bend that the integration cannot follow."
    )


def _explored(
    density: Density, budget: Budget, hints: Floats, rng: np.random.Generator
) -> tuple[Section, Probes]:
    chart = Chart(density)
    chart.require_invertible()
    whole = whole_of(chart, budget)
    probes = scattered(whole, rng)
    if len(hints):
        probes = probes.with_hints(chart.unconstrain(hints), whole)
    return whole.part(whole.coordinates, probes.typical[0]), probes


def _attempt(whole: Section, probes: Probes, may_split: bool, rng: np.random.Generator) -> Solution:
    chart = whole.chart
    forms = _closed_forms(whole, probes, rng) if may_split else []
    left = sorted(set(range(len(chart.variables))) - {form.number for form in forms})
    rest = np.flatnonzero(np.isin(chart.owners, left))
    _require_small(chart, left, rest)
    graph = csr_array((0, 0))
    pieces: list[Indices] = []
    if left:
        graph = interactions(whole.part(rest), probes.typical[:, rest], rng)
        pieces = components(graph) if may_split else [np.arange(len(rest))]
    parts = [chart.coordinates[form.number] for form in forms] + [rest[each] for each in pieces]
    confirmation.confirm_apart(whole, parts, probes.starts, rng)

    whole = _rebased(whole, forms, len(parts) > 1, rng)
    rounding = sum(confirmation.confirm_closed_form(whole, form, rng) for form in forms)
    blocks = solve_pieces(whole.part(rest), graph, pieces, probes, rng)
    if len(forms) + len(blocks) > 1:
        _confirm_together(whole, forms, blocks, rng)

    whole.budget.task = "Tabulating the marginal distributions"
    joint = Blocks(whole, left, blocks) if blocks else None
    log_integral = log_integral_of(whole, blocks)
    for form in forms:
        own = whole.base[None, chart.coordinates[form.number]]
        log_integral -= float(confirmation.log_density_of(whole, form, own)[0])
    return Solution(chart.density, whole, forms, blocks, joint, log_integral, rounding, False)


def _closed_forms(whole: Section, probes: Probes, rng: np.random.Generator) -> list[ClosedForm]:
    forms = []
    for number in range(len(whole.chart.variables)):
        form = closed_form(whole, number, probes, rng)
        if form and form.error <= _TOLERANCE and confirmation.explains(whole, form, probes):
            forms.append(form)
    return forms


def _require_small(chart: Chart, numbers: Sequence[int], coordinates: Indices) -> None:
    """Refuse at once the variables without a closed form whose size alone rules them out."""
    if len(coordinates) > MAX_SAMPLED_CATEGORIES:
        raise StructureError(
            f"The {len(coordinates):,} parameters in {listing(chart.names_of(coordinates))} are "
            f"not conjugate, and the limit for those is {MAX_SAMPLED_CATEGORIES:,}."
        )
    for tangle in map(chart.tangles.get, numbers):
        if tangle and tangle.matrix is None:
            require_few(chart, tangle.needs)


def _rebased(
    whole: Section, forms: Sequence[ClosedForm], is_shared: bool, rng: np.random.Generator
) -> Section:
    """Hold each part where its own log density is small, so that it costs the others no digits."""
    chart = whole.chart
    base = whole.base.copy()
    for form in forms:
        base[chart.coordinates[form.number]] = confirmation.drawn(whole, form, 1, rng)[0]
    whole = whole.part(whole.coordinates, base)
    if not is_shared or not chart.density.has_gradient or whole.log_density(base[None])[0] > -_HUGE:
        return whole
    from scipy.optimize import minimize

    def objective(x: Floats) -> tuple[float, Floats]:
        # The logarithm keeps the first steps modest, however far down the start is.
        logs, gradients = whole.with_gradient(x[None])
        depth = -max(logs[0], -1e300)
        return np.arcsinh(depth), -np.nan_to_num(gradients[0]) / np.hypot(1, depth)

    near = np.where(chart.is_logarithm, 15, np.inf)
    bounds = np.transpose([base - near, base + near])
    found = minimize(objective, base, jac=True, bounds=bounds, options={"maxiter": 300, "gtol": 0})
    return whole.part(whole.coordinates, found.x)


def _confirm_together(
    whole: Section, forms: Sequence[ClosedForm], blocks: Sequence[Block], rng: np.random.Generator
) -> None:
    size = max(confirmation.draws_for(whole) // 10, 40)
    parts = [whole.chart.coordinates[form.number] for form in forms]
    parts += [block.section.coordinates for block in blocks]
    drawn = [confirmation.drawn(whole, form, size, rng) for form in forms]
    drawn += [block.draw(size, rng) for block in blocks]
    draws = np.empty((size, whole.size))
    draws[:, np.concatenate(parts)] = np.hstack(drawn)
    confirmation.confirm_independence(whole, parts, draws, rng)
