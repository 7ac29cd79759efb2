"""The ways in which a block could be split into outer and inner coordinates, the cheapest first."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from conjucheck.analytic.lattice.integration import MOST_COORDINATES
from conjucheck.base.arrays import Indices
from conjucheck.base.errors import UnsupportedError, listing
from conjucheck.solving.conjugate import Conjugate, forms_for
from conjucheck.solving.given import Direct, Given
from conjucheck.solving.normal import JointlyNormal
from conjucheck.solving.probes import Probes
from conjucheck.solving.scalars import Scalars
from conjucheck.solving.section import Section
from conjucheck.solving.structure import NormalSearch, forced_outer, hubs

_MOST_HUBS = 3
# A refusal names so many of the coordinates that are not normal, at most.
_MOST_NAMED = 12


class Plan(NamedTuple):
    """So many outer coordinates, what the inner ones add to the cost, and how to split them."""

    outer: int
    extra: float
    build: Callable[[], Given]


def plans_for(
    section: Section, graph: csr_array, probes: Probes, rng: np.random.Generator
) -> list[Plan]:
    """Return the plans that the structure allows, or raise `UnsupportedError` if there is none."""
    typical = probes.typical
    ranked = []
    if section.size <= MOST_COORDINATES:
        ranked.append(Plan(section.size, 0, partial(Direct, section)))
    if section.chart.density.has_gradient:
        outer = NormalSearch(section, probes, rng).others(MOST_COORDINATES)
        if len(outer) <= min(MOST_COORDINATES, section.size - 1):
            ranked.append(Plan(len(outer), 0, partial(JointlyNormal, section, outer, typical)))
        if len(outer) > 1 or not any(plan.outer < section.size for plan in ranked):
            ranked += _separate(section, graph, probes, rng)
    if not ranked:
        raise _too_tangled(section, probes, rng)
    return sorted(ranked, key=lambda plan: plan.outer + plan.extra)


def _separate(
    section: Section, graph: csr_array, probes: Probes, rng: np.random.Generator
) -> Iterator[Plan]:
    """Yield the plans in which the inner coordinates are independent."""
    outer = hubs(graph, forced_outer(section, keeps_linear=False), _MOST_HUBS)
    if outer is None or len(outer) == section.size:
        return
    inner = np.setdiff1d(np.arange(section.size), outer)
    # A coordinate that only the hubs touch may still be of another kind than the groups.
    owners = section.chart.owners[section.coordinates]
    largest = inner[owners[inner] == np.bincount(owners[inner]).argmax()]
    for group in (inner, largest) if len(largest) < len(inner) else (inner,):
        others = np.setdiff1d(np.arange(section.size), group)
        for form in forms_for(section, group) if len(others) <= _MOST_HUBS else ():
            given = Conjugate(section, others, form)
            if not given.misfits(probes, rng).any():
                yield Plan(len(others), 0.5, partial(Conjugate, section, others, form))
                break
    if section.size > MOST_COORDINATES:
        yield Plan(len(outer), 1.5, partial(Scalars, section, outer, probes.typical))


def _too_tangled(section: Section, probes: Probes, rng: np.random.Generator) -> UnsupportedError:
    chart = section.chart

    def names(positions: Indices) -> str:
        return listing(chart.names_of(section.coordinates[positions]))

    together = (
        f"The {section.size:,} parameters in {names(np.arange(section.size))} depend on each other"
    )
    if not chart.density.has_gradient:
        return UnsupportedError(
            f"{together}, and the model has no gradient. Without one, at most {MOST_COORDINATES} "
            "parameters can be integrated."
        )
    forced = np.flatnonzero(forced_outer(section, keeps_linear=True))
    if len(forced) > MOST_COORDINATES:
        return UnsupportedError(
            f"The {len(forced):,} parameters in {names(forced)} are discrete or constrain each "
            f"other, and at most {MOST_COORDINATES} such parameters can be integrated together."
        )
    outer = NormalSearch(section, probes, rng).others(_MOST_NAMED)
    count = f"At least {len(outer):,}" if len(outer) > _MOST_NAMED else f"{len(outer):,}"
    return UnsupportedError(
        f"{together}. {count} of them, in {names(outer)}, are not normal given the rest, and at "
        f"most {MOST_COORDINATES} such parameters can be integrated. Nor are the parameters "
        f"continuous and independent given {_MOST_HUBS} of them."
    )
