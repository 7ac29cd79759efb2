"""The figure, colours and panel grid that all plots share."""

import io
import re
import warnings
from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogitLocator, LogLocator, MaxNLocator, NullLocator

from conjucheck.base.errors import InputError, listing
from conjucheck.report.wording import spoken_labels

# From Okabe and Ito's palette. Line style or marker always carries the same information.
EXACT = "black"
SAMPLED = "#0072B2"
PRIOR = "#D55E00"
DIVERGENT = "#111111"
FILL = "#9ccbe8"
BAND = "#dddddd"
WIDE = 5.4
# Users' labels are never mathematics or TeX.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}
_UNNAMED = re.compile(r"_(child\d+|nolegend_)$")


class Picture(Figure):
    """A figure that a notebook displays without pyplot."""

    def png(self, dpi: int = 100) -> bytes:
        """Return the image."""
        image = io.BytesIO()
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            self.savefig(image, format="png", dpi=dpi, metadata={"Software": None})
        return image.getvalue()

    def _repr_png_(self) -> bytes:
        return self.png()


def blank(width: float, height: float) -> Picture:
    """Return a figure of so many inches, with no panel yet."""
    return Picture(figsize=(width, height), layout="constrained")


def single(width: float, height: float) -> tuple[Picture, Axes]:
    """Return a figure with one panel."""
    figure = blank(width, height)
    return figure, plain(figure.add_subplot())


def panels(
    labels: Sequence[str], chosen: Sequence[str], remark: str = ""
) -> tuple[Picture, list[tuple[int, Axes]]]:
    """Return a figure, and each chosen label's position with a panel titled by it."""
    indices = positions(labels, chosen)
    across = min(len(indices), 2 if len(indices) <= 8 else 3)
    down = -(-len(indices) // across)
    figure = blank(WIDE if across == 1 else 3.1 * across, 2.1 * down + 0.8)
    titles = titles_of(chosen, 30)
    each = []
    for place, (index, title) in enumerate(zip(indices, titles, strict=True), start=1):
        axes = plain(figure.add_subplot(down, across, place))
        axes.set_title(title, fontsize=11, **LITERAL)
        each.append((index, axes))
    say_how_many(figure, len(indices), len(labels), remark)
    return figure, each


def titles_of(chosen: Sequence[str], most: int) -> list[str]:
    """Return what the chosen labels are shown as, which may be the user's own names for them."""
    return spoken_labels([chosen] if isinstance(chosen, str) else chosen, most)


def say_how_many(figure: Figure, shown: int, count: int, remark: str = "") -> None:
    """Head a figure that leaves something out."""
    if shown < count:
        remark = f"This shows {shown} of {count:,} parameters.\n{remark}".rstrip()
    if remark:
        figure.suptitle(remark, fontsize=9, color="dimgrey")


def positions(labels: Sequence[str], chosen: Sequence[str]) -> list[int]:
    """Return where the chosen labels stand."""
    chosen = [chosen] if isinstance(chosen, str) else chosen
    if unknown := [label for label in chosen if label not in labels]:
        raise InputError(f"There is no {listing(unknown)} to plot. Choose from {listing(labels)}.")
    return [labels.index(label) for label in chosen]


def legend(figure: Picture) -> Picture:
    """Finish a figure with one legend for all the panels, under it, where it hides nothing."""
    lines = (
        each for axes in figure.axes for each in (*axes.patches, *axes.collections, *axes.lines)
    )
    # matplotlib's own labels are skipped. A user's may begin with an underscore too.
    named = {str(each.get_label() or ""): each for each in lines}
    named = {name: each for name, each in named.items() if name and not _UNNAMED.match(name)}
    inches = 0.6 + 0.07 * max(map(len, named), default=0)  # of the longest entry, with its line
    found = figure.legend(
        named.values(),
        [""] * len(named),
        loc="outside lower center",
        ncols=min(3, max(1, int(figure.get_figwidth() / inches))),
        frameon=False,
        fontsize=9,
    )
    for text, handle, name in zip(found.texts, found.legend_handles, named, strict=True):
        text.set(text=name, **LITERAL)
        if isinstance(handle, Line2D):
            handle.set(alpha=1, linewidth=max(handle.get_linewidth(), 1.5), markersize=5)
    return figure


def ticks(axis: Axis, whole: bool = False) -> None:
    """Keep the ticks of a narrow panel few and short."""
    if axis.get_scale() == "linear":
        axis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10], integer=whole, min_n_ticks=3))
        axis.axes.ticklabel_format(axis=axis.axis_name, scilimits=(-3, 5))  # type: ignore[attr-defined]
        return
    low, high = axis.get_view_interval()
    axis.set_minor_locator(NullLocator())
    if axis.get_scale() == "logit":
        axis.set_major_locator(LogitLocator(nbins=4))
    elif high < 30 * low:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)) if high > 4 * low else MaxNLocator(3))
        axis.set_major_formatter("{x:g}")
    else:
        axis.set_major_locator(LogLocator(numticks=5))


def plain(axes: Axes) -> Axes:
    """Drop the top and the right of a panel's frame."""
    axes.spines[["top", "right"]].set_visible(False)
    axes.tick_params(labelsize=9)
    return axes
