"""Solve each independent piece of a model by the first plan that can be confirmed."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from scipy.sparse import csr_array

from conjucheck.base.arrays import Indices
from conjucheck.base.errors import ImproperError, UnsupportedError, listing
from conjucheck.solving import confirmation
from conjucheck.solving.block import Block
from conjucheck.solving.budget import OutOfTimeError
from conjucheck.solving.confirmation import Contradiction
from conjucheck.solving.given import Given
from conjucheck.solving.plans import Plan, plans_for
from conjucheck.solving.probes import Probes
from conjucheck.solving.section import Section

# More pieces than this are first tried all at once.
_MANY_BLOCKS = 8


def solve_pieces(
    section: Section,
    graph: csr_array,
    pieces: Sequence[Indices],
    probes: Probes,
    rng: np.random.Generator,
) -> list[Block]:
    """Solve the pieces of a section, which are independent of each other."""

    def plans_of(own: Indices) -> list[Plan]:
        part = section.part(section.coordinates[own])
        return plans_for(part, graph[own][:, own], probes.along(part.coordinates), rng)

    if len(pieces) > _MANY_BLOCKS:
        with suppress(UnsupportedError):
            at_once = [plan for plan in plans_of(np.arange(section.size)) if not plan.outer]
            return [_first_that_works(at_once, probes, rng)]
    # A piece that the structure rules out is refused before any other is integrated.
    every = list(map(plans_of, pieces))
    return [_first_that_works(plans, probes, rng) for plans in every]


def _first_that_works(plans: Sequence[Plan], probes: Probes, rng: np.random.Generator) -> Block:
    errors: list[Exception] = []
    for plan in plans:
        try:
            return _confirmed(plan.build(), probes, rng)
        except (ImproperError, OutOfTimeError):
            raise
        except Contradiction as contradiction:
            if not len(probes.hints):  # the structure deserves another look first
                raise
            errors.insert(0, contradiction)
        except UnsupportedError as error:
            errors.append(error)
    raise errors[0] if errors else UnsupportedError()


def _confirmed(given: Given, probes: Probes, rng: np.random.Generator) -> Block:
    section = given.section
    outer, inner = (
        listing(section.chart.names_of(section.coordinates[own]))
        for own in (given.outer, given.inner)
    )
    section.budget.task = f"Integrating over {outer or inner}"
    try:
        block = Block(given, probes.along(section.coordinates), rng)
    except UnsupportedError as error:
        if type(error) is UnsupportedError and outer and inner:
            raise UnsupportedError(f"{error} That is with {inner} integrated out.") from None
        raise
    block.score_error = max(block.score_error, confirmation.confirm_outer(block, rng) / 2)
    confirmation.confirm_inner(block, probes.starts[:, section.coordinates], rng)
    return block
