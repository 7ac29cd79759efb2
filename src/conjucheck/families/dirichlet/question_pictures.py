"""The pictures that go with answers. Nothing is computed, nor matplotlib loaded, until drawn.

Answers can be pickled, so the drawing functions cannot be closures.
"""

from collections.abc import Sequence
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import ndtr

from conjucheck.analytic import Beta, Dirichlet
from conjucheck.analytic.comparisons.contrast import Contrast
from conjucheck.base.arrays import Floats
from conjucheck.core.questions import Pictures
from conjucheck.families.dirichlet.shares import Row, Share
from conjucheck.report.wording import percent

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_PANELS = 6
_MOST_CURVES = 12


def predictive(rows: Sequence[Row], m: int, ci_prob: float) -> Pictures:
    """Return the picture of each category's count among the next `m` answers."""
    return Pictures(
        f"Predictive distribution of the next {m:,} answers",
        "The height is the probability of each count. It allows both for the uncertainty about "
        "the share and for the chance variation of new answers.",
        partial(_predictive, rows, m, ci_prob),
    )


def contrast(name: str, dist: Contrast, is_ratio: bool, ci_prob: float) -> Pictures:
    """Return the picture of a difference or a ratio."""
    return Pictures(
        f"Posterior of {name}",
        f"The shaded area is the {percent(ci_prob)} equal-tailed interval. The two shares are "
        f"equal at {int(is_ratio)}.",
        partial(_contrast, name, dist, is_ratio, ci_prob),
    )


def sensitivity(rows: Sequence[Row], sizes: Sequence[float], ci_prob: float) -> Pictures:
    """Return the picture of the posterior against the prior sample size."""
    return Pictures(
        "Sensitivity to the prior sample size",
        "The prior keeps its mean, and is worth more answers towards the right. Where the line is "
        "flat, the prior sample size hardly matters. The dots are the sizes in the table.",
        partial(_sensitivity, rows, sizes, ci_prob),
    )


def rivals(label: str, groups: Sequence[str], shares: Beta, probabilities: Floats) -> Pictures:
    """Return the picture of one category's share in every group."""
    return Pictures(
        f"Posterior of the share of {label} in each group",
        "Where two curves barely overlap, it is clear which group has the larger share.",
        partial(_rivals, label, groups, shares, probabilities),
    )


def _shown(rows: Sequence[Row]) -> tuple[list[Share], str]:
    """Choose the shares that get a panel, and say so if others do not."""
    labels = rows[0].prior.labels
    total = len(rows) * len(labels)
    caption = ""
    if total > _MOST_PANELS and rows[0].group:
        caption = f"Only the first {_MOST_PANELS} of {total:,} cells of the table are shown."
    elif total > _MOST_PANELS:
        caption = f"Only the largest {_MOST_PANELS} of {total:,} categories are shown."
        order = np.argsort(-rows[0].posterior.alpha, kind="stable")
        labels = tuple(labels[at] for at in order[:_MOST_PANELS])
    shares = (Share(row, label, [label]) for row in rows for label in labels)
    return list(islice(shares, _MOST_PANELS)), caption


def _predictive(rows: Sequence[Row], m: int, ci_prob: float) -> list["Figure"]:
    from conjucheck.report.plots.answers import Curve, plot_predictive

    shares, caption = _shown(rows)
    curves = []
    for share in shares:
        # Merging the other categories changes nothing for this one, and spares their intervals.
        pair = Dirichlet([share.posterior.a, share.posterior.b]).predictive(m)
        low, high = pair.interval(max(ci_prob, 0.9995))[0]
        counts = np.unique(np.linspace(low, high, 400).round())
        curves.append(Curve(share.name, counts, pair.pmf("1", counts), pair.interval(ci_prob)[0]))
    return [plot_predictive(curves, int(m), ci_prob, caption)]


def _contrast(name: str, dist: Contrast, is_ratio: bool, ci_prob: float) -> list["Figure"]:
    from conjucheck.report.plots.answers import Curve, plot_contrast

    ends = dist.eti(max(0.999, (1 + ci_prob) / 2))
    ends = np.clip(ends, 1e-100, 1e100) if is_ratio else ends
    is_log = is_ratio and ends[1] > 30 * ends[0]
    low, high = np.log(ends) if is_log else ends
    edges = np.linspace(low, max(high, low + 1e-12 * abs(low), low + 1e-100), 161)
    # Steps of the exact CDF give the density's mean over each bin, which is finite at a pole too.
    heights = np.diff(dist.cdf(np.exp(edges) if is_log else edges)) / np.diff(edges)
    middles = (edges[1:] + edges[:-1]) / 2
    curve = Curve(name, np.exp(middles) if is_log else middles, heights, dist.eti(ci_prob))
    return [plot_contrast(curve, int(is_ratio), bool(is_log), ci_prob)]


def _sensitivity(rows: Sequence[Row], sizes: Sequence[float], ci_prob: float) -> list["Figure"]:
    from conjucheck.report.plots.answers import Curve, plot_sensitivity

    shares, caption = _shown(rows)
    curves = []
    used = [share.row.prior.concentration for share in shares]
    grid = np.union1d(np.geomspace(min(*sizes, *used) / 2, max(*sizes, *used) * 2, 80), sizes)
    for share, size in zip(shares, used, strict=True):
        prior = share.row.prior.marginal(share.label)
        counts = share.row.counts
        count = counts[share.row.prior.labels.index(share.label)]
        dist = Beta(grid / size * prior.a + count, grid / size * prior.b + (counts.sum() - count))
        curves.append(Curve(share.name, grid, np.asarray(dist.mean), dist.eti(ci_prob).T))
    return [plot_sensitivity(curves, sizes, used, ci_prob, caption)]


def _rivals(
    label: str, groups: Sequence[str], shares: Beta, probabilities: Floats
) -> list["Figure"]:
    from conjucheck.report.plots.answers import Curve, plot_rivals

    curves = []
    for at in np.sort(np.lexsort((-np.asarray(shares.mean), -probabilities))[:_MOST_CURVES]):
        share = shares.take(np.array([at]))
        low, high = np.asarray(share.quantile(ndtr([-3.7, 3.7])))
        x = np.linspace(low, high, 402)[1:-1]
        curves.append(Curve(groups[at], x, np.exp(share.log_density(x)), np.array([low, high])))
    caption = ""
    if len(curves) < len(groups):
        which = f"{len(curves)} of {len(groups):,} groups"
        caption = f"Only the {which} most likely to be best are shown."
    return [plot_rivals(curves, label, caption)]
