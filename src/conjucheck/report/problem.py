"""The view of a problem that reports need."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from conjucheck.analytic import Dirichlet


class Problem(Protocol):
    """What a report shows of a Dirichlet-multinomial problem."""

    @property
    def labels(self) -> tuple[str, ...]:
        """The categories."""

    @property
    def counts(self) -> NDArray[np.int64]:
        """The data."""

    @property
    def prior(self) -> Dirichlet:
        """The prior."""

    @property
    def posterior(self) -> Dirichlet:
        """The exact posterior."""

    @property
    def log_evidence(self) -> float:
        """The log probability of the counts."""


def describe(problem: Problem) -> dict[str, Any]:
    """Return the problem as documents store it."""
    return {"labels": problem.labels, "counts": problem.counts, "prior": problem.prior.alpha}
