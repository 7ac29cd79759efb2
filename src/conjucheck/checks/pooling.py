"""Pool many independent fits, to find a bias too small for any one of them."""

from collections.abc import Mapping

import numpy as np
from scipy.special import stdtr, stdtrit

from conjucheck.checks.battery import Battery
from conjucheck.result import PooledEffect

# The bias that a fit shows, and its variance, by kind and quantity.
type Effects = Mapping[tuple[str, str], tuple[float, float]]

_TAIL_NAMES = ("lower tails", "upper tails", "far lower tails", "far upper tails")


def effects_of(battery: Battery, variables: int) -> dict[tuple[str, str], tuple[float, float]]:
    """Return the averages that mean the same in every fit. Each has expectation 0."""
    effects: dict[tuple[str, str], tuple[float, float]] = {}
    tail_names, shape_names = iter(_TAIL_NAMES), iter(("skew", "peakedness"))
    for tests in battery.tests:
        bias = (tests.averages.mean - tests.expected)[:variables]
        variance = np.square(tests.averages.error(0))[:variables]
        if tests.kind in ("tail", "shape"):
            name = next(tail_names if tests.kind == "tail" else shape_names)
            effects[tests.kind, name] = bias.mean(), variance.mean() / variables
        elif tests.kind != "dependence":
            for name, *figures in zip(tests.names, bias, variance, strict=False):
                effects[tests.kind, name] = tuple(figures)
    return effects


class Pool:
    """Running sums of the fits' effects.

    The fits are independent, so their scatter gives the error, whatever each one's
    autocorrelation. Their own error estimates serve as a floor.
    """

    def __init__(self) -> None:
        self._sums: dict[tuple[str, str], np.ndarray] = {}

    def add(self, effects: Effects) -> None:
        """Take in one fit."""
        for name, (bias, variance) in effects.items():
            self._sums[name] = self._sums.get(name, 0) + np.array([1, bias, bias**2, variance])

    def effects(self) -> list[tuple[float, PooledEffect]]:
        """Return each pooled effect after its p-value, corrected for them all, smallest first."""
        found = []
        for (kind, name), (count, *sums) in self._sums.items():
            bias, square, variance = np.array(sums) / count
            if (
                count > 1
                and (spread := max((square - bias**2) * count / (count - 1), variance)) > 0
            ):
                mcse = np.sqrt(spread / count)
                p_value = 2 * stdtr(count - 1, -abs(bias) / mcse) * len(self._sums)
                effect = PooledEffect(kind, name, float(bias), float(mcse), float(bias / mcse))
                found.append((min(float(p_value), 1.0), effect))
        return sorted(found, key=lambda entry: (entry[0], -abs(entry[1].error)))

    def bounds(self, confidence: float) -> tuple[float, float]:
        """Return the largest average shift, and error of spread, that any variable could have."""
        reach: dict[str, list[float]] = {"location": [], "spread": []}
        for _, effect in self.effects():
            if effect.kind in reach:
                dof = self._sums[effect.kind, effect.quantity][0] - 1
                margin = stdtrit(dof, (1 + confidence) / 2) * effect.mcse
                reach[effect.kind].append(float(abs(effect.bias) + margin))
        shift, excess = (max(found, default=np.inf) for found in reach.values())
        return shift, 1 - (1 - excess) ** 0.5 if excess < 1 else excess
