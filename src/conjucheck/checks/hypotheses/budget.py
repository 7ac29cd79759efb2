"""What all tests share: a weighted Bonferroni correction, and the ranking of their findings."""

from typing import NamedTuple

import numpy as np

from conjucheck.base.arrays import Floats
from conjucheck.core.findings import Finding, Kind

# Set with benchmarks.verdict. The overall spread gets what it needs to catch an sd 5% off 95 times
# in 100. The location gets what puts its threshold at 4 MCSE for four variables. Few runs have the
# last two checks, which leaves room for the p-values being approximate.
SHARES = {
    Kind.OVERALL_SPREAD: 0.45,
    Kind.LOCATION: 0.25,
    Kind.SPREAD: 0.04,
    Kind.JOINT_LOCATION: 0.06,
    Kind.JOINT_SPREAD: 0.01,
    Kind.TAIL: 0.04,
    Kind.DEPENDENCE: 0.04,
    Kind.COMBINATION: 0.01,
    Kind.UNVISITED_REGION: 0.025,
    Kind.SHAPE: 0.01,
    Kind.OUTLIER: 0.01,
    Kind.STRAY_CHAIN: 0.01,
    Kind.REPEATED_CHAIN: 0.005,
    Kind.VALLEY: 0.01,
    Kind.ROUNDED_DEPENDENCE: 0.03,
}
# A single parameter has no joint tests, and its own spread is the overall one, which gets all this.
SPREAD_OF_ONE = sum(
    SHARES[kind]
    for kind in (
        Kind.OVERALL_SPREAD,
        Kind.SPREAD,
        Kind.JOINT_LOCATION,
        Kind.JOINT_SPREAD,
        Kind.DEPENDENCE,
        Kind.COMBINATION,
        Kind.ROUNDED_DEPENDENCE,
    )
)


class Ranked(NamedTuple):
    """A finding, and the Kullback-Leibler divergence from the exact posterior that it implies.

    p-values cannot rank findings: a side effect often has the smaller error bar.
    """

    divergence: float
    finding: Finding


def spread_divergence(excess: Floats | float) -> Floats:
    """Return the divergence of a normal distribution whose variance is too large by this share."""
    return (excess - np.log(np.maximum(1 + excess, 1e-12))) / 2
