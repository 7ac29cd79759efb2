"""Compare two sides at points from their posteriors, and say where they differ."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from conjucheck.base.arrays import Floats
from conjucheck.base.errors import UnsupportedError, listing
from conjucheck.equivalence.account import account_of, lopsided
from conjucheck.equivalence.basis import basis_of
from conjucheck.equivalence.difference import Difference
from conjucheck.equivalence.probing import differs_far_out, other_modes, probe_count, probes_of
from conjucheck.equivalence.pushforward import Pushforward
from conjucheck.equivalence.quantities import computed_differently, repeatable, require_no_atoms
from conjucheck.equivalence.sides import Side, taken
from conjucheck.results.records import ModelCheck
from conjucheck.solving.budget import Budget
from conjucheck.solving.probes import scattered
from conjucheck.solving.section import whole_of

# Returns draws of a side's posterior, as (draw, column) values.
type Sampler = Callable[[], Floats]


@np.errstate(all="ignore")
def compared(sides: Sequence[Side], samplers: Sequence[Sampler], budget: Budget) -> ModelCheck:
    """Compare the user's model, which is the first side, with the second."""
    rng = np.random.default_rng(0)
    model, other = sides
    draws = samplers[1]()
    typical, extreme = probes_of(other, draws)
    around = scattered(whole_of(model.chart), rng)
    starts = around.typical[0], typical[0]
    names = repeatable(sides, starts)
    basis = basis_of(sides, starts, names)
    if not basis.names:
        raise UnsupportedError(f"{listing(names)} has no slope, so it has no density to compare.")
    for side, points in zip(sides, (around.starts, typical), strict=True):
        require_no_atoms(side, points, basis.rewritten, rng)
    if basis.lopsided:
        return lopsided(basis, names)
    count = probe_count(basis)
    probes = other.values(np.vstack([typical[:count], extreme[:count]]), basis.names)
    with budget:
        first, second = (
            Pushforward(side, basis, role, probes, start, budget)
            for side, role, start in zip(sides, basis.roles, starts, strict=True)
        )
        difference = Difference(first, second)
        gaps = difference(probes)
        is_alike = not gaps.strays.any()
        may_hide_mass = is_alike and differs_far_out(difference, probes, around.starts)
    if may_hide_mass:
        own_draws = samplers[0]()
        further = [
            model.values(x[:count], basis.names)
            for x in (*probes_of(model, own_draws), *other_modes(model, own_draws, rng))
        ]
        further += [other.values(x, basis.names) for x in other_modes(other, draws, rng)]
        probes = {name: np.vstack([each[name] for each in (probes, *further)]) for name in probes}
    with budget:
        gaps = difference(probes) if may_hide_mass else gaps
        for pushforward in (first, second):
            pushforward.require_one_to_one(taken(probes, slice(3)), rng)
        unlike, unknown = computed_differently(difference, probes, names, rng)
        found = account_of(difference, probes, gaps, [n for n in names if n not in unknown], unlike)
    if found.matches and unknown:
        reason = (
            f"They agree on {listing(found.compared)}. But {listing(unknown)} changes in jumps "
            "with parameters that only one has, so it has no density to compare."
        )
        return replace(found, matches=None, reason=reason)
    return found
