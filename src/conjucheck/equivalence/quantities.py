"""Shared quantities that are random, have no density, or follow from the others."""

from collections.abc import Sequence

import numpy as np

from conjucheck.base.arrays import Floats
from conjucheck.base.errors import UnsupportedError
from conjucheck.equivalence.difference import Difference
from conjucheck.equivalence.probing import FEWER_PROBES
from conjucheck.equivalence.sides import Side, Values, taken

# So many values of the computed quantities are made again, to find those that are random.
_REPEATS, _REPEATED_VALUES = 2000, 2_000_000


def repeatable(sides: Sequence[Side], starts: Sequence[Floats]) -> list[str]:
    """Return the shared quantities but for random ones, such as Stan's predictions."""
    names = list(sides[0].links)
    for side, start in zip(sides, starts, strict=True):
        size = sum(len(side.links[name].places) for name in names) + side.density.cost // 10
        count = int(np.clip(_REPEATED_VALUES // size, 8, _REPEATS))
        found = side.values(np.tile(start, (count, 1)), names)
        # A batch's rows may differ in their last digits.
        names = [n for n in names if np.allclose(found[n], found[n][0], 1e-9, 1e-12, True)]
    if not names:
        raise UnsupportedError("All that the two share is random, or cannot be computed.")
    return names


def require_no_atoms(side: Side, x: Floats, names: Sequence[str], rng: np.random.Generator) -> None:
    """Refuse a computed quantity that has one value at many different points, but not at all."""
    x = x + 1e-3 * (1 + np.abs(x)) * rng.standard_normal(x.shape) * ~side.chart.is_discrete
    computed = [name for name in names if side.links[name].name not in side.numbers]
    for name, values in side.values(x, computed).items():
        for column in values.T:
            distinct, counts = np.unique(column[np.isfinite(column)], return_counts=True)
            if len(distinct) < 2 or counts.max() < len(x) / 5:
                continue
            # Rounding makes ties as well, but the next value is then very near.
            gaps = np.sort(np.abs(distinct - distinct[counts.argmax()]))
            if gaps[1] > max(1e-7 * gaps[-1], 1e-12 * (1 + np.abs(distinct).min())):
                raise UnsupportedError(
                    f"In {side.title}, {name} has mass at single points, so it has no density to "
                    "compare."
                )


def computed_differently(
    difference: Difference, probes: Values, names: Sequence[str], rng: np.random.Generator
) -> tuple[list[str], list[str]]:
    """Return the other shared quantities that differ, and those that the basis does not fix."""
    names = [name for name in names if name not in probes]
    if not names:
        return [], []
    some = taken(probes, slice(2 * FEWER_PROBES))
    found, unknown = [], set()
    for side in (difference.first, difference.second):
        x = side.locate(some)
        found.append(side.side.values(np.nan_to_num(x), names))
        for own in found[-1].values():
            own[~np.isfinite(x).all(axis=1)] = np.nan
        if len(nuisance := side.role.nuisance):
            x[:, nuisance] += rng.integers(-2, 3, (len(x), len(nuisance)))
            x = side.locate(some, np.nan_to_num(x))
            is_known = np.isfinite(x).all(axis=1)
            again = side.side.values(x[is_known], names) if is_known.any() else {}
            unknown |= {n for n in again if _differ(again[n], found[-1][n][is_known])}
    unlike = [name for name in names if name not in unknown and _differ(*(f[name] for f in found))]
    return unlike, sorted(unknown)


def _differ(first: Floats, second: Floats) -> bool:
    sizes = np.where(np.isfinite(second), np.abs(second), 0).max(axis=0)
    return bool(np.any(np.abs(first - second) > 1e-6 * sizes + 1e-12))
