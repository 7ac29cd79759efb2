"""A model whose posterior is not known, as a problem whose draws can still be judged."""

from collections.abc import Mapping
from typing import NoReturn, Self

import numpy as np

from conjucheck.base.arrays import Floats, Seed, Size
from conjucheck.base.documents import Document
from conjucheck.base.errors import UnsupportedError
from conjucheck.base.limits import MAX_SAMPLED_CATEGORIES
from conjucheck.core.abilities import Setting
from conjucheck.core.density import Density
from conjucheck.core.posterior import Posterior
from conjucheck.core.variables import Variable, split
from conjucheck.families.solved.problem import UsersModel
from conjucheck.solving.account import digest_of
from conjucheck.solving.chart import Chart
from conjucheck.solving.entries import without_repeats
from conjucheck.solving.view import View

_ON_REQUEST = "No attempt was made, as cc.unsolved asks."


class UnknownPosterior(Posterior):
    """Variables alone. Whatever needs their distribution raises `UnsupportedError`."""

    is_known = False

    def __init__(self, variables: tuple[Variable, ...], obstacle: str) -> None:
        self.variables = variables
        self.labels = tuple(label for each in variables for label in each.labels)
        self._obstacle = obstacle

    def _refuse(self) -> NoReturn:
        raise UnsupportedError(
            f"That needs the exact posterior, and this model was not solved. {self._obstacle}"
        )

    @property
    def marginals(self) -> NoReturn:  # type: ignore[override]
        """Refuse."""
        self._refuse()

    def draw(self, size: Size, seed: Seed = None) -> NoReturn:
        """Refuse."""
        self._refuse()

    def log_density(self, columns: Floats, /) -> None:
        """Return None, since the density's constant is not known."""

    def scores(self, values: Floats) -> NoReturn:
        """Refuse."""
        self._refuse()


class UnsolvedModel(UsersModel):
    """A model that is judged along lines through its draws.

    Attributes
    ----------
    obstacle : str
        Why it was not solved.
    """

    def __init__(self, density: Density, obstacle: str = _ON_REQUEST) -> None:
        if (count := sum(each.size for each in density.variables)) > MAX_SAMPLED_CATEGORIES:
            raise UnsupportedError(
                f"The model has {count:,} parameters, and the limit for draws is "
                f"{MAX_SAMPLED_CATEGORIES:,}."
            )
        self.view = View(density, without_repeats(density))
        self.view.lend(self)
        self.chart = Chart(self.view.density)
        self.chart.require_invertible()
        self.obstacle = obstacle
        self.language = density.language
        self.derived = density.derived
        with np.errstate(all="ignore"):
            self._digest = digest_of(density)
        self.posterior = UnknownPosterior(self.chart.variables, obstacle)

    def arguments(self) -> Mapping[str, object]:
        """Return what tells the model from others. A file cannot hold its code."""
        return {name: value for name, value in self._summary().items() if name != "family"}

    @classmethod
    def from_arguments(cls, arguments: Document) -> Self:
        """Refuse."""
        raise UnsupportedError("A model that was not solved cannot be changed or stored.")

    def setting(self) -> Setting:
        """Name the model, with its priors and its data."""
        return self.view.setting(self._title, "not solved, so the verdict is conditional")

    def solution(self) -> Mapping[str, object]:
        """Return what reports say of how the draws are judged."""
        method = (
            "Each draw was set beside the model's exact distribution on a line of points through "
            f"it, because the model was not solved. {self.obstacle}"
        )
        return {"method": method, "accuracy": None}

    def mismatch(self, values: Floats, log_densities: Floats) -> float | None:
        """Return how far the log densities of (chain, draw, column) values are from the model's."""
        return self.view.mismatch(split(values, self.posterior.variables), log_densities)
