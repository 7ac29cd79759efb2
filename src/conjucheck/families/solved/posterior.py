"""A solved posterior, and what stands in for its dependent variables without the model."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from conjucheck.base.arrays import Floats, Seed, Series, Size
from conjucheck.base.errors import UnsupportedError
from conjucheck.base.labels import Labels
from conjucheck.core.posterior import Distribution, Posterior, Scores
from conjucheck.core.variables import Variable
from conjucheck.families.product import Product
from conjucheck.families.univariate import Univariate


class SolvedPosterior(Product):
    """Independent parts. Their normal scores are right to within `error`."""

    def __init__(self, parts: Sequence[Posterior], error: float, has_wall: bool) -> None:
        super().__init__(parts)
        self.error = error
        self.has_wall = has_wall


class Recorded(Product):
    """Marginals, and the joint scores of the draws that were saved with them, if any were."""

    def __init__(
        self, variables: Sequence[Variable], dists: Sequence[Distribution], joint_names: Labels
    ) -> None:
        parts = [
            Univariate(*pair, independent=False) for pair in zip(variables, dists, strict=True)
        ]
        super().__init__(parts, independent=False)
        self.dists = dists
        self.joint_names = joint_names
        self._places: dict[bytes, int] = {}
        self._joint = np.empty((len(joint_names), 0), dtype=np.float32)

    def draw(self, size: Size, seed: Seed = None) -> Floats | dict[str, Floats]:
        """Refuse, unless there is only one column."""
        if len(self.labels) > 1:
            raise UnsupportedError(
                "A solved model that was read from a file has its marginal distributions only, "
                "and so no exact draws. Give the model itself."
            )
        return super().draw(size, seed)

    def remember(self, values: Floats, joint: Series) -> None:
        """Keep the joint scores of these (chain, draw, column) values."""
        rows = values.reshape(-1, len(self.labels))
        self._places = {row.tobytes(): place for place, row in enumerate(rows)}
        self._joint = joint.reshape(len(self.joint_names), len(rows))

    def scores(self, values: Floats) -> Scores:
        """Score each column, and their dependence too if all the draws are remembered."""
        alone = super().scores(values)
        places = [
            self._places.get(row.tobytes(), -1) for row in values.reshape(-1, len(self.labels))
        ]
        if min(places) < 0:
            return alone
        joint = self._joint[:, places].reshape(-1, *values.shape[:2])
        return replace(
            alone, joint=joint, joint_names=self.joint_names, marginal_only=(), groups=()
        )
