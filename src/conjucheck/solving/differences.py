"""The distribution of one column of a block less another, on the block's own nodes."""

import numpy as np

from conjucheck.analytic.distributions.tabulated import Tabulated
from conjucheck.analytic.lattice.laws import Normal
from conjucheck.base.arrays import Floats, Indices
from conjucheck.solving.block import Block
from conjucheck.solving.normal import JointlyNormal

# Deep in a funnel, rounding hides the difference. Nodes with less mass than this do not matter.
_MOST_HIDDEN = 1e-7


@np.errstate(all="ignore")
def difference_in(block: Block, columns: Indices) -> Tabulated | None:
    """Return it for two columns that are both normal given the outer ones, or both outer."""
    rule = block.rule
    details = _normal_difference(block, columns)
    if details is not None:
        table = block.margins().of_law(Normal, details)
    else:
        places = [block.integrand.columns.tolist().index(column) for column in columns]
        # A line of the lattice can follow a straight boundary, but not every curved one.
        if max(places) >= block.integrand.fixed or not _are_plain(block, columns):
            return None
        values = block.integrand.values(rule.nodes.points)[:, places] @ [1, -1]
        table, _ = block.margins().of_function(values)
        details = np.column_stack([values, np.zeros(len(values))])
    has_mass = rule.weights > 0
    weights, (means, sds) = rule.weights[has_mass], details[has_mass].T
    mean = weights @ means
    variance = weights @ (np.square(means - mean) + np.square(sds))
    moments = np.array([mean]), np.array([variance]), np.array([np.nan])
    return Tabulated([table], moments, (np.array([-np.inf]), np.array([np.inf])))


def _are_plain(block: Block, columns: Indices) -> bool:
    """Tell whether the columns are coordinates themselves, with no transform."""
    chart = block.section.chart
    has_bound = np.isfinite([chart.low[columns], chart.high[columns]]).any()
    return bool(np.isin(columns, chart.column_of).all() and not has_bound)


def _normal_difference(block: Block, columns: Indices) -> Floats | None:
    """Return the mean and the sd at each node, if the difference is normal there."""
    given, section = block.given, block.section
    inner = section.chart.column_of[section.coordinates[given.inner]]
    is_normal = isinstance(given, JointlyNormal) and np.isin(columns, inner).all()
    if not (is_normal and _are_plain(block, columns)):
        return None
    assert isinstance(given, JointlyNormal)
    weights = (inner == columns[0]).astype(float) - (inner == columns[1])
    details = given.of_sum(block.rule.nodes.points, weights)
    is_known = np.isfinite(details).all(axis=1) & (details[:, 1] > 0)
    if block.rule.weights[~is_known].sum() > _MOST_HIDDEN:
        return None
    return np.where(is_known[:, None], details, details[block.rule.weights.argmax()])
