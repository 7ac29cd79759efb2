"""What the summary of an exact Dirichlet posterior adds to its moments and intervals."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from conjucheck.analytic import Dirichlet
from conjucheck.core.abilities import Overview
from conjucheck.core.questions import Pictures

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_TWO_PEAKS = "A density peaks at both edges. Its HDI here is the shortest single interval."
_RINGS = (
    "At each corner, one category has a share of 1. The lines enclose about 50% and 95% of the "
    "prior (dashed) and of the posterior (solid)."
)


def named(dist: Dirichlet) -> str:
    """Return a Dirichlet as people write it, such as "Dirichlet(195, 245, 72, 51)"."""
    shapes = [f"{shape:.13g}" for shape in dist.alpha[:10]]
    return f"Dirichlet({', '.join(shapes + ['...'] * (len(dist) > 10))})"


def overview_of(priors: Sequence[Dirichlet], counts: np.ndarray, is_table: bool) -> Overview:
    """Return the overview for these priors, each with its row of counts."""
    dists = [prior.update(row) for prior, row in zip(priors, counts, strict=True)]
    largest = np.concatenate([dist.prob_largest() for dist in dists])
    peak = np.concatenate([dist.mode for dist in dists])
    two_peaks = any(np.any(np.maximum(dist.marginals.a, dist.marginals.b) < 1) for dist in dists)

    def triangle() -> list["Figure"]:
        from conjucheck.families.dirichlet.triangle import draw_triangle

        return [draw_triangle(priors[0], dists[0], None)]

    groups = f" and {len(dists):,} groups" * is_table
    has_triangle = not is_table and len(dists[0]) > 2
    return Overview(
        f"{counts.sum():,} answers in {len(dists[0]):,} categories{groups}",
        ", ".join([*map(named, dists[:6]), *["..."] * (len(dists) > 6)]),
        {
            "prob_largest": ("P(largest)", largest),
            **({"joint_mode": ("joint mode", peak)} if len(dists[0]) > 2 else {}),
        },
        "" if is_table else "categories",
        (_TWO_PEAKS,) * two_peaks,
        (Pictures("The prior and the posterior on a triangle", _RINGS, triangle),) * has_triangle,
    )
