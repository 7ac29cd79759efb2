"""Find a draw that lies so far out that the density all but rules it out."""

import math

import numpy as np

from conjucheck.base.arrays import Floats
from conjucheck.checks.hypotheses.budget import SHARES
from conjucheck.conditional.orbits import Flow
from conjucheck.conditional.scale import Scale
from conjucheck.core.findings import Finding, Kind, Unit
from conjucheck.solving.chart import Chart

_SUSPECTS = 16
# The shares of the way to the centre.
_PULLS = np.array([0.9, 0.7, 0.5, 0.3, 0.15, 0.05])


@np.errstate(all="ignore")
def outlier(
    chart: Chart, flow: Flow, scale: Scale, values: Floats, logs: Floats, blur: float
) -> list[Finding]:
    """Test the farthest of (chain, draw, column) values. `logs` is NaN where it is not known.

    For a map T that does not depend on the draw, p(Tx) |det T| / p(x) has a mean of at most 1. So
    Markov's inequality bounds the chance of a large one, under any autocorrelation at all.
    """
    rows = values.reshape(-1, values.shape[2])
    ends = np.unique([rows.argmin(axis=0), rows.argmax(axis=0)])
    reaches = np.nan_to_num(np.abs(scale(chart.unconstrain(rows[ends])))).max(axis=1)
    suspects = np.union1d(ends[np.argsort(-reaches)[:_SUSPECTS]], np.argsort(logs)[:_SUSPECTS])
    x = chart.unconstrain(rows[suspects])
    is_known = np.isfinite(x).all(axis=1)
    suspects, x = suspects[is_known], x[is_known]
    own = chart.density.log_density(x)
    gaps = flow.metric.centre - x[:, flow.coordinates]
    is_farthest = np.arange(flow.dim) == np.abs(gaps / flow.metric.sds).argmax(axis=1)[:, None]
    gains = np.full(len(x), -np.inf)
    # All coordinates are pulled in together, and then the farthest alone, which is a choice.
    for moves, dim, choices in ((gaps, flow.dim, 1), (gaps * is_farthest, 1, flow.dim)):
        for pull in _PULLS:
            nearer = x.copy()
            nearer[:, flow.coordinates] += pull * moves
            rise = chart.density.log_density(nearer) - own
            gains = np.fmax(gains, rise + dim * math.log1p(-pull) - math.log(choices))
    gains[~np.isfinite(own)] = -np.inf
    tries = 2 * len(_PULLS) * len(rows) / SHARES[Kind.OUTLIER]
    # Rounding moves a draw's log density by a few times the blur, or its root.
    evidence = gains.max(initial=-np.inf) - 10 * (blur + math.sqrt(blur)) - math.log(tries)
    if not evidence > 0:
        return []
    chain, draw = divmod(int(suspects[gains.argmax()]), values.shape[1])
    scores = np.nan_to_num(scale(x[[gains.argmax()]])[0])
    column = np.abs(scores).argmax()
    text = f"chain {chain}, draw {draw} lies where the density is next to nothing"
    p_value = math.exp(-evidence)
    size = float(scores[column])
    return [Finding.about(Kind.OUTLIER, chart.labels[column], p_value, text, size, Unit.DRAWS_SD)]
