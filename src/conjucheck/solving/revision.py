"""Look among a sampler's draws for mass that the solution has missed."""

import numpy as np

from conjucheck.base.arrays import Floats
from conjucheck.solving.confirmation import log_density_of
from conjucheck.solving.solver import Solution

_EVEN, _MOST_HINTS = 200, 8
# The solution has missed something where the model's log density is higher by this much.
_EXCESS = 2.0
# A draw that is so much further down than typical ones leads to no mass.
_HOPELESS = 60


@np.errstate(all="ignore")
def unexplained(solution: Solution, values: Floats) -> Floats:
    """Return some of the (draw, column) values at which the model has more density than we do."""
    whole = solution.whole
    chart = whole.chart
    values = values[np.isfinite(values).all(axis=1)]
    if not len(values):
        return values
    outer = [block.integrand.columns[: block.integrand.fixed] for block in solution.blocks]
    watched = values[:, np.concatenate([np.arange(min(values.shape[1], 20)), *outer])]
    rows = np.r_[
        np.linspace(0, len(values) - 1, _EVEN).astype(int),
        watched.argmin(axis=0),
        watched.argmax(axis=0),
    ]
    values = values[np.unique(rows)]
    x = chart.unconstrain(values)
    is_usable = np.isfinite(x).all(axis=1)
    values, x = values[is_usable], x[is_usable]
    if not len(values):
        return values
    theirs = whole.log_density(x) - solution.log_integral
    ours = np.zeros(len(x))
    for form in solution.forms:
        ours += log_density_of(whole, form, x[:, chart.coordinates[form.number]])
    for block in solution.blocks:
        ours += block.log_density(x[:, block.section.coordinates])
    rng = np.random.default_rng(0)
    usual = np.tile(whole.base, (8, 1))
    for block in solution.blocks:
        usual[:, block.section.coordinates] = block.draw(len(usual), rng)
    floor = whole.log_density(usual).min() - solution.log_integral - _HOPELESS - chart.dim
    excess = np.where(theirs > floor, theirs - ours, 0)
    missed = np.flatnonzero(excess > _EXCESS)
    return values[missed[np.argsort(-theirs[missed])[:_MOST_HINTS]]]
