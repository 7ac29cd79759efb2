"""Prior and posterior on the triangle."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes

from conjucheck.analytic import Dirichlet
from conjucheck.core.errors import InputError
from conjucheck.core.problem import Problem
from conjucheck.report.plots.canvas import EXACT, LITERAL, PRIOR, WIDE, Picture, legend, single
from conjucheck.report.wording import short_labels

_CORNERS = np.array([[0, 0], [1, 0], [0.5, np.sqrt(3) / 2]])
_STEPS = 120


def plot_triangle(problem: Problem, groups: Mapping[str, Sequence[str]] | None = None) -> Picture:
    """Return a matplotlib figure of the prior and the posterior of three categories or groups.

    The lines enclose the highest-density 50% and 95%, and the markers are the means.

    Parameters
    ----------
    problem : DirichletMultinomial
    groups : mapping, optional
        Named sums of categories that leave three parts. By default, the two largest categories
        stand against the rest.

    Examples
    --------
    >>> import conjucheck as cc
    >>> figure = plot_triangle(cc.named_problem("phones"), {"rest": ["Windows", "Other"]})
    >>> sorted(text.get_text() for text in figure.axes[0].texts)
    ['Android', 'iPhone', 'rest']
    """
    prior, posterior = getattr(problem, "prior", None), getattr(problem, "posterior", None)
    if not (isinstance(prior, Dirichlet) and isinstance(posterior, Dirichlet)):
        raise InputError("A triangle shows one list of counts. Give such a DirichletMultinomial.")
    return draw_triangle(prior, posterior, groups)


def draw_triangle(
    prior: Dirichlet, posterior: Dirichlet, groups: Mapping[str, Sequence[str]] | None
) -> Picture:
    """Draw two Dirichlets over the same categories."""
    if groups is None:
        rest = [prior.labels[i] for i in np.argsort(-posterior.alpha, kind="stable")[2:]]
        groups = {f"the other {len(rest):,}": rest} if len(rest) > 1 else {}
    prior, posterior = prior.grouped(groups), posterior.grouped(groups)
    if len(posterior) != 3:
        raise InputError(f"A triangle shows three parts, not {len(posterior)}. Group them into 3.")
    figure, axes = single(WIDE, 4.9)
    axes.fill(*_CORNERS.T, fill=False, color="grey", linewidth=0.8)
    _rings(axes, prior, "prior", PRIOR, "--", "x")
    _rings(axes, posterior, "posterior", EXACT, "-", ".")
    places = ((-0.02, -0.06, "left"), (1.02, -0.06, "right"), (0.5, 0.89, "center"))
    names = short_labels(posterior.labels, 24).values()
    for name, (x, y, side) in zip(names, places, strict=True):
        axes.text(x, y, name, ha=side, **LITERAL)
    axes.set(xlim=(-0.03, 1.03), ylim=(-0.08, 0.94), aspect="equal")
    axes.set_axis_off()
    legend(figure)
    return figure


def _rings(axes: Axes, dist: Dirichlet, name: str, colour: str, line: str, marker: str) -> None:
    flat = bool(np.all(dist.alpha == 1))
    label = f"{name} (flat)" if flat else name
    axes.plot(*dist.mean @ _CORNERS, marker=marker, linestyle=line, color=colour, label=label)
    if flat:
        return
    # Quantiles of the two independent stick-breaking shares make a grid that fits any width.
    edges = np.sin(np.linspace(0, np.pi / 2, _STEPS + 1)) ** 2
    levels, mass = (edges[1:] + edges[:-1]) / 2, np.outer(np.diff(edges), np.diff(edges))
    sticks = dist.marginal(dist.labels[0]), Dirichlet(dist.alpha[1:]).marginal("1")
    first, second = np.meshgrid(
        *(np.clip(stick.quantile(levels), 1e-15, 1 - 1e-15) for stick in sticks)
    )
    shares = np.stack([first, (1 - first) * second, (1 - first) * (1 - second)], axis=-1)
    height = np.log(shares / dist.mean) @ (dist.alpha - 1)
    order = np.argsort(-height, axis=None)
    cuts = height.flat[order[np.searchsorted(np.cumsum(mass.flat[order]), [0.95, 0.5])]]
    x, y = np.moveaxis(shares @ _CORNERS, -1, 0)
    axes.contour(x, y, height, np.unique(cuts), colors=colour, linestyles=line, linewidths=1.2)
