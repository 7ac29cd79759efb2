"""Regions of the posterior that no draw reached."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from conjucheck.base.arrays import Series, blocks
from conjucheck.base.vocabulary import spoken
from conjucheck.checks.battery import Battery
from conjucheck.checks.budget import SHARES
from conjucheck.checks.findings import Ranked
from conjucheck.core.findings import Finding, Kind, Unit


@dataclass(frozen=True)
class Gap:
    """A variable's unvisited stretch, between two levels of its exact CDF."""

    name: str
    start: float
    end: float
    p_value: float

    @property
    def mass(self) -> float:
        """The exact probability of the stretch."""
        return self.end - self.start

    @property
    def is_end(self) -> bool:
        """Whether the stretch is a tail."""
        return self.start == 0 or self.end == 1

    def __str__(self) -> str:
        if self.is_end:
            return (
                f"the {'lowest' if self.start == 0 else 'highest'} {self.mass:.1%} of the posterior"
            )
        ends = f"{self.start:.1%} and {self.end:.1%}"
        return f"the {self.mass:.1%} of the posterior between the exact {ends} quantiles"

    def ranked(self) -> Ranked:
        """Return the gap as a finding."""
        text = f"{spoken(self.name)}: no draw reaches {self}"
        p_value = min(self.p_value, 1.0)
        finding = Finding(
            Kind.UNVISITED_REGION, self.name, p_value, text, self.mass, Unit.PROBABILITY
        )
        # Beyond 99%, the draws are simply elsewhere, and other findings say where.
        return Ranked(-math.log1p(-min(self.mass, 0.99)), finding)


def find_gaps(scores: Series, battery: Battery) -> tuple[Gap, Gap]:
    """Return the least probable gap and the largest one, over all variables.

    With n effective draws, a given region of mass m is missed with probability exp(-m n). There are
    two ends at which that can happen, and about n places between the draws.
    """
    count, size = len(scores), scores[0].size
    spans = np.empty((3, 2, count))  # the lower end, the upper end and the widest inner gap
    copies = np.empty(count)
    for part in blocks(count, size):
        ordered = np.sort(scores[part].reshape(-1, size), axis=1)
        levels, rows = ndtr(ordered), np.arange(len(ordered))
        widest = np.diff(levels, axis=1, append=levels[:, -1:]).argmax(axis=1)
        beside = ordered[rows, widest], ordered[rows, np.minimum(widest + 1, size - 1)]
        copies[part] = sum(np.count_nonzero(ordered == end[:, None], axis=1) for end in beside) / 2
        spans[0, :, part] = 0 * rows, levels[:, 0]
        spans[1, :, part] = levels[:, -1], 0 * rows + 1
        spans[2, :, part] = levels[rows, widest], levels[rows, np.minimum(widest + 1, size - 1)]
    location, spread = battery.location.averages, battery.spread.averages
    effective = size / np.maximum(np.maximum(location.time, spread.time), 1)
    dof = np.maximum(np.minimum(location.dof, spread.dof), 1e-9)
    mass = spans[:, 1] - spans[:, 0]
    # Copies in the middle hardly show in a mean or a spread, but leave wide gaps between them.
    worth = np.stack([effective, effective, np.minimum(effective, size / copies)])
    # Averaged over the chi-squared uncertainty of n itself.
    missed = (1 + 2 * mass * worth / dof) ** (-dof / 2)
    places = np.stack([np.ones(count), np.ones(count), effective])
    p_values = missed * places * 3 * count / SHARES[Kind.UNVISITED_REGION]

    def gap(flat_index: np.intp) -> Gap:
        # Two shares that sum to 1 have the same gap. The first is named, as in a likely cause.
        alike = np.isclose(mass, mass.flat[flat_index], rtol=1e-4, atol=0)
        variable, place = np.argwhere(alike.T)[0]
        start, end = spans[place, :, variable].tolist()
        return Gap(battery.location.names[variable], start, end, float(p_values.flat[flat_index]))

    return gap(p_values.argmin()), gap(mass.argmax())
