"""The figure, colours and panel grid that all plots share."""

import io
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from conjucheck.core.errors import InputError, listing
from conjucheck.report.wording import short_labels

# From Okabe and Ito's palette. Line style or marker always carries the same information.
EXACT, SAMPLED, PRIOR, FILL, BAND = "black", "#0072B2", "#D55E00", "#9ccbe8", "#dddddd"
WIDE = 5.4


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


def single(width: float, height: float) -> tuple[Picture, Axes]:
    """Return a figure with one panel."""
    figure = Picture(figsize=(width, height), layout="constrained")
    return figure, _plain(figure.add_subplot())


def panels(
    labels: Sequence[str], chosen: Sequence[str]
) -> tuple[Picture, Iterator[tuple[int, Axes]]]:
    """Return a figure, and each chosen label's position with a panel titled by it."""
    indices = positions(labels, chosen)
    across = len(indices) if len(indices) <= 3 else 2 if len(indices) == 4 else 3
    down = -(-len(indices) // across)
    figure = Picture(figsize=(3.6 * across, 2.5 * down + 0.2), layout="constrained")
    axes = [_plain(figure.add_subplot(down, across, n + 1)) for n in range(len(indices))]
    titles = short_labels(labels, 30)
    for index, panel in zip(indices, axes, strict=True):
        panel.set_title(titles[labels[index]], fontsize=11, **LITERAL)
    return figure, zip(indices, axes, strict=True)


def positions(labels: Sequence[str], chosen: Sequence[str]) -> list[int]:
    """Return where the chosen labels stand."""
    chosen = [chosen] if isinstance(chosen, str) else chosen
    if unknown := [label for label in chosen if label not in labels]:
        raise InputError(f"There is no {listing(unknown)} to plot. Choose from {listing(labels)}.")
    return [labels.index(label) for label in chosen]


def legend(figure: Figure) -> None:
    """Put the first panel's legend under the figure, where it hides nothing."""
    handles, names = figure.axes[0].get_legend_handles_labels()
    figure.legend(handles, names, loc="outside lower center", ncols=3, frameon=False, fontsize=9)


def _plain(axes: Axes) -> Axes:
    axes.spines[["top", "right"]].set_visible(False)
    axes.tick_params(labelsize=9)
    return axes


# Users' labels are never mathematics or TeX.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}
