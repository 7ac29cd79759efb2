"""What reports say of a Dirichlet problem, beside its moments and intervals."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from conjucheck.analytic import Dirichlet
from conjucheck.base.labels import Labels
from conjucheck.core.abilities import CLOSED_FORM, Overview, Setting
from conjucheck.core.questions import Pictures
from conjucheck.families import statements

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_TWO_PEAKS = "A density peaks at both edges. Its HDI here is the shortest single interval."
_RINGS = (
    "At each corner, one category has a share of 1. The lines enclose about 50% and 95% of the "
    "prior (dashed) and of the posterior (solid)."
)


def named(dist: Dirichlet) -> str:
    """Return a Dirichlet as people write it, such as "Dirichlet(195, 245, 72, 51)"."""
    shapes = [f"{shape:.13g}" for shape in dist.alpha[:11]]
    return f"Dirichlet({_first(10, shapes)})"


def setting_of(
    priors: Sequence[Dirichlet], counts: np.ndarray, labels: Labels, groups: Labels
) -> Setting:
    """Return the setting for these priors, each with its row of counts if there are groups."""
    title = f"Dirichlet-multinomial, {len(labels):,} categories"
    data = [("counts", counts)]
    if groups:
        title += f" in each of {len(groups):,} groups"
        data = list(zip(groups, counts, strict=True))
    likelihood = "counts ~ Multinomial(theta)"
    return Setting(title, CLOSED_FORM, likelihood, _statements(priors, groups), data, labels)


def _statements(priors: Sequence[Dirichlet], groups: Labels) -> Iterator[str]:
    if all(np.array_equal(each.alpha, priors[0].alpha) for each in priors):
        yield f"theta ~ {statements.dirichlet(priors[0].alpha)}"
        return
    for group, prior in zip(groups, priors, strict=True):
        yield f"theta[{group}] ~ {statements.dirichlet(prior.alpha)}"


def overview_of(priors: Sequence[Dirichlet], counts: np.ndarray, is_table: bool) -> Overview:
    """Return the overview for these priors, each with its row of counts."""
    dists = [prior.update(row) for prior, row in zip(priors, counts, strict=True)]
    categories = len(dists[0])
    data = f"{counts.sum():,} answers in {categories:,} categories"
    if is_table:
        data += f" and {len(dists):,} groups"
    largest = np.concatenate([dist.prob_largest() for dist in dists])
    figures = {"prob_largest": ("P(largest)", largest)}
    if categories > 2:
        figures["joint_mode"] = "joint mode", np.concatenate([dist.mode for dist in dists])
    two_peaks = any(np.any(np.maximum(dist.marginals.a, dist.marginals.b) < 1) for dist in dists)

    def draw() -> list["Figure"]:
        from conjucheck.families.dirichlet.triangle import draw_triangle

        return [draw_triangle(priors[0], dists[0], None)]

    triangle = Pictures("The prior and the posterior on a triangle", _RINGS, draw)
    return Overview(
        data,
        _first(6, [named(dist) for dist in dists[:7]]),
        figures,
        "" if is_table else "categories",
        (_TWO_PEAKS,) if two_peaks else (),
        (triangle,) if categories > 2 and not is_table else (),
    )


def _first(most: int, items: list[str]) -> str:
    return ", ".join(items if len(items) <= most else [*items[:most], "..."])
