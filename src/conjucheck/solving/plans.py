"""The ways in which a block could be split into outer and inner coordinates, the cheapest first."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from conjucheck.analytic.lattice.integration import MOST_COORDINATES
from conjucheck.base.arrays import Indices
from conjucheck.base.errors import StructureError, listing
from conjucheck.solving.chart import Chart
from conjucheck.solving.conjugate import Conjugate, forms_for
from conjucheck.solving.given import Direct, Given
from conjucheck.solving.normal import JointlyNormal
from conjucheck.solving.probes import Probes
from conjucheck.solving.scalars import Scalars
from conjucheck.solving.secants import MOST_WITHOUT_GRADIENT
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
    """Return the plans that the structure allows, or raise `StructureError` if there is none."""
    require_few(section.chart, section.coordinates[forced_outer(section, keeps_linear=True)])
    typical = probes.typical
    ranked = []
    if section.size <= MOST_COORDINATES:
        ranked.append(Plan(section.size, 0, partial(Direct, section)))
    has_gradient = section.chart.density.has_gradient
    if has_gradient or MOST_COORDINATES < section.size <= MOST_WITHOUT_GRADIENT:
        outer = NormalSearch(section, probes, rng).others(MOST_COORDINATES)
        if len(outer) <= min(MOST_COORDINATES, section.size - 1):
            ranked.append(Plan(len(outer), 0, partial(JointlyNormal, section, outer, typical)))
        is_cheap = len(outer) <= 1 and any(plan.outer < section.size for plan in ranked)
        if has_gradient and not is_cheap:
            ranked += _separate(section, graph, probes, rng)
    if not ranked:
        raise _too_tangled(section, probes, rng)
    return sorted(ranked, key=lambda plan: plan.outer + plan.extra)


def require_few(chart: Chart, coordinates: Indices) -> None:
    """Refuse too many coordinates of those that can only be outer ones."""
    if len(coordinates) > MOST_COORDINATES:
        raise StructureError(
            f"The {len(coordinates):,} free parameters in {listing(chart.names_of(coordinates))} "
            f"are discrete or constrain each other, and at most {MOST_COORDINATES} such parameters "
            "can be integrated together."
        )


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


def _too_tangled(section: Section, probes: Probes, rng: np.random.Generator) -> StructureError:
    chart = section.chart

    def names(positions: Indices) -> str:
        return listing(chart.names_of(section.coordinates[positions]))

    together = (
        f"The {section.size:,} parameters in {names(np.arange(section.size))} depend on each other"
    )
    if not chart.density.has_gradient:
        return StructureError(
            f"{together}, and the model has no gradient. Without one, at most {MOST_COORDINATES} "
            "parameters can be integrated, beside others that are normal, up to "
            f"{MOST_WITHOUT_GRADIENT} in all."
        )
    outer = NormalSearch(section, probes, rng).others(_MOST_NAMED)
    count = f"At least {len(outer):,}" if len(outer) > _MOST_NAMED else f"{len(outer):,}"
    return StructureError(
        f"{together}. {count} of them, in {names(outer)}, are not normal given the rest, and at "
        f"most {MOST_COORDINATES} such parameters can be integrated. Nor are the parameters "
        f"continuous and independent given {_MOST_HUBS} of them."
    )
