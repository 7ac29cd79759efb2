"""Normal scores of many draws of many Beta distributions, from a table for each."""

from functools import lru_cache

import numpy as np

from conjucheck.analytic.distributions.beta import Beta
from conjucheck.analytic.numerics.interpolation import ScoreTable
from conjucheck.base.arrays import Floats


@lru_cache(maxsize=2)  # a Dirichlet's marginals and its sticks, should it be checked again
def beta_table(a_bytes: bytes, b_bytes: bytes, nodes: int) -> ScoreTable:
    """Return the scores of the logits of Beta variables."""
    a, b = np.frombuffer(a_bytes), np.frombuffer(b_bytes)
    centre, sd = np.log(a / b), np.sqrt(1 / a + 1 / b)
    scale = np.minimum(sd, 1.5)
    # About 5 sd each way. A small shape gives its side an exponential tail, which is far longer.
    low, high = centre - 4.5 * scale - 10 / a, centre + 4.5 * scale + 10 / b

    def exact(rows: np.ndarray, logits: Floats) -> Floats:
        return np.asarray(Beta(a[rows], b[rows]).normal_score(logits))

    return ScoreTable(exact, centre, 2 * scale, low, high, nodes)
