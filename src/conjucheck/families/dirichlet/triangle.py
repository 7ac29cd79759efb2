"""Prior and posterior on the triangle."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes

from conjucheck.analytic import Dirichlet
from conjucheck.base.errors import InputError
from conjucheck.base.vocabulary import spoken
from conjucheck.core.problem import Problem
from conjucheck.report.plots.canvas import (
    BAND,
    EXACT,
    LITERAL,
    PRIOR,
    WIDE,
    Picture,
    legend,
    single,
)
from conjucheck.report.wording import short_labels

_CORNERS = np.array([[0, 0], [1, 0], [0.5, np.sqrt(3) / 2]])
_STEPS = 120


def plot_triangle(problem: Problem, groups: Mapping[str, Sequence[str]] | None = None) -> Picture:
    """Return a matplotlib figure of the prior and the posterior of three categories or groups.

    The lines enclose the highest-density 50% and 95%, and the markers are the means.

    Parameters
    ----------
    problem : DirichletMultinomial
        With a single list of counts.
    groups : mapping, optional
        Named sums of categories that leave three parts. By default, the two largest categories
        stand against the rest.

    Examples
    --------
    >>> import conjucheck as cc
    >>> figure = plot_triangle(cc.named_problem("phones"), {"rest": ["Windows", "Other"]})
    >>> sorted(text.get_text() for text in figure.axes[0].texts[-3:])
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
    _grid(axes)
    _rings(axes, prior, "prior", PRIOR, "--", "x")
    _rings(axes, posterior, "posterior", EXACT, "-", ".")
    places = ((-0.05, -0.12, "left"), (1.05, -0.12, "right"), (0.5, 0.91, "center"))
    names = short_labels(map(spoken, posterior.labels), 24).values()
    for name, (x, y, side) in zip(names, places, strict=True):
        axes.text(x, y, name, ha=side, **LITERAL)
    axes.set(xlim=(-0.06, 1.06), ylim=(-0.14, 0.96), aspect="equal")
    axes.set_axis_off()
    legend(figure)
    return figure


def _grid(axes: Axes) -> None:
    """Draw lines of equal share. Each share's scale rises along one side, toward its own corner."""
    for own in range(3):
        corner, side, other = np.roll(_CORNERS, -own, axis=0)[[0, 2, 1]]
        for share in (0.2, 0.4, 0.6, 0.8):
            start, end = (share * corner + (1 - share) * base for base in (side, other))
            beyond = start + 0.02 * (side - other)
            axes.plot(*np.transpose([beyond, end]), color=BAND, linewidth=0.6, zorder=0)
            x, y = start + 0.055 * (side - other)
            axes.text(x, y, f"{share:.0%}", size=8, color="grey", ha="center", va="center")


def _rings(axes: Axes, dist: Dirichlet, name: str, colour: str, line: str, marker: str) -> None:
    flat = bool(np.all(dist.alpha == 1))
    label = f"{name} (flat)" if flat else name
    axes.plot(*dist.mean @ _CORNERS, marker=marker, linestyle=line, color=colour, label=label)
    if flat:
        return
    # Quantiles of the two independent stick-breaking shares make a grid that fits any width.
    edges = np.sin(np.linspace(0, np.pi / 2, _STEPS + 1)) ** 2
    levels = (edges[1:] + edges[:-1]) / 2
    mass = np.outer(np.diff(edges), np.diff(edges))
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
