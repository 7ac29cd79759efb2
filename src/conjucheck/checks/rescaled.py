"""The posterior shifted, or with another spread: descriptions of a fault that need no family."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from conjucheck.base.arrays import Floats, Series
from conjucheck.base.errors import UnsupportedError
from conjucheck.checks.verdict import Workings
from conjucheck.core import faults
from conjucheck.core.posterior import Posterior, Scores, Seed, Size


class Rescaled(Posterior):
    """Stands for whatever gives these scores, as far as the checks need it."""

    def __init__(self, posterior: Posterior, scores: Scores) -> None:
        self.variables, self.labels = posterior.variables, posterior.labels
        self.marginals, self._scores = posterior.marginals, scores

    def scores(self, values: Floats) -> Scores:
        """Return the given scores."""
        return self._scores

    def draw(self, size: Size, seed: Seed = None) -> Floats:
        """Refuse: it is known only at the draws that it was fitted to."""
        raise UnsupportedError("A description of a fault cannot be drawn from.")

    def log_density(self, columns: Floats, /) -> None:
        """Return None, for a density that is not known."""


def rescalings(posterior: Posterior, workings: Workings) -> Iterator[faults.Fault]:
    """Yield the posterior with its centres moved to the draws', and with their overall spread."""
    scores = workings.scores
    centred = replace(scores, marginal=_centred(scores.marginal), joint=_centred(scores.joint))
    ratio = float(np.std(centred.joint if len(centred.joint) else centred.marginal))
    shift = float(np.sqrt(np.mean(workings.battery.location.averages.mean**2)))
    # Narrowing a skewed posterior also moves its scores a little, so the larger effect names both.
    if shift > np.sqrt(2) * abs(np.log(max(ratio, 1e-9))):
        moved = "the posterior's spread and shape, about another centre"
        yield faults.SHIFTED.implying(moved, Rescaled(posterior, centred))
    elif ratio > 0:
        fault, side = (faults.TOO_WIDE, "wide") if ratio > 1 else (faults.TOO_NARROW, "narrow")
        scaled = replace(centred, marginal=centred.marginal / ratio, joint=centred.joint / ratio)
        formula = f"a posterior that is {abs(ratio - 1):.0%} too {side}"
        yield fault.implying(formula, Rescaled(posterior, scaled))


def _centred(scores: Series) -> Series:
    return scores - scores.mean(axis=(1, 2), keepdims=True)
