"""Observations that are uniform from 0 to an unknown upper end, with a Pareto prior."""

import math
from collections.abc import Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, Self

import numpy as np

from conjucheck.analytic.distributions.pareto import Pareto
from conjucheck.base.arrays import Floats, Points, library_of, points_of
from conjucheck.base.documents import Document, packed, unpacked
from conjucheck.base.errors import InputError
from conjucheck.base.limits import MIN_PRIOR
from conjucheck.core import faults
from conjucheck.core.abilities import Overview, StanModel
from conjucheck.core.problem import Problem, described
from conjucheck.core.variables import Variable
from conjucheck.families.dependent import implied, jacobian_faults
from conjucheck.families.named import NamedProblem, Theme
from conjucheck.families.unconstrained import Unconstrained
from conjucheck.families.univariate import Univariate
from conjucheck.inputs import data as _data
from conjucheck.models import stan_programs
from conjucheck.report.wording import counted

if TYPE_CHECKING:
    from pymc import Model


class ParetoUniform(Unconstrained):
    """The model ``y ~ Uniform(0, upper)`` with a Pareto prior, and its exact posterior.

    The posterior is a Pareto too. Its density is highest at the largest observation and 0 below it,
    so samplers meet a wall on one side and a heavy tail on the other.

    Parameters
    ----------
    y : sequence or pandas.Series
        The observations, none of them negative.
    shape, scale : float
        The prior gives a value above ``x`` the probability ``(scale / x) ** shape``.

    Attributes
    ----------
    y : ndarray
    shape, scale : float

    Examples
    --------
    >>> ParetoUniform([1.1, 0.4, 2.0], shape=1, scale=1).posterior.marginals.mean.round(4)
    array([2.6667])
    """

    def __init__(self, y: object, *, shape: float, scale: float) -> None:
        self.y = _data.observations(y, "y")
        if self.y.min() < 0:
            raise InputError(
                f"y has {self.y.min():g} in row {self.y.argmin() + 1}. Give values from 0 upward."
            )
        self.shape = _data.number(shape, "shape", MIN_PRIOR, 1e8)
        self.scale = _data.number(scale, "scale")
        self.prior_marginals = self._prior = Pareto(self.shape, self.scale)
        self._dist = self._prior.update(self.y)
        self.posterior, self.log_evidence = _Walled(self._dist), self._prior.log_evidence(self.y)

    def arguments(self) -> Mapping[str, object]:
        """Return the data and the prior."""
        return {"y": packed(self.y), "shape": self.shape, "scale": self.scale}

    @classmethod
    def from_arguments(cls, arguments: Document) -> Self:
        """Rebuild the problem."""
        return cls(**arguments | {"y": unpacked(arguments["y"])})

    def data(self) -> Mapping[str, np.ndarray]:
        """Return the model's data."""
        return {"y": self.y}

    def model(self) -> "Model":
        """Return the problem as a new ``pm.Model``."""
        from conjucheck.models.pareto_uniform import pareto_uniform

        return pareto_uniform(self.y, self.shape, self.scale)

    def stan_model(self) -> StanModel:
        """Return the problem as a Stan program with its data."""
        return stan_programs.pareto_uniform(self.y, self.shape, self.scale)

    @property
    def dim(self) -> int:
        """The one unconstrained coordinate: the log of upper, which keeps the wall on purpose."""
        return 1

    def log_density(self, x: Points) -> Points:
        """Return the log posterior, Jacobian included, up to a constant; -inf below the wall."""
        xp, points = points_of(x, (1,), "logs of upper")
        above = points[..., 0] - math.log(self._dist.scale)
        return xp.where(above >= 0, -self._dist.shape * above, -np.inf)[()]

    def gradient(self, x: Points) -> Points:
        """Return the gradient of `log_density`, which is NaN below the wall."""
        xp, points = points_of(x, (1,), "logs of upper")
        return xp.where(points >= math.log(self._dist.scale), -self._dist.shape, np.nan)

    def constrain(self, x: Points) -> dict[str, Points]:
        """Map unconstrained points to ``upper``."""
        xp, points = points_of(x, (1,), "logs of upper")
        return {"upper": xp.exp(points[..., 0])}

    def unconstrain(self, values: Mapping[str, Points]) -> Points:
        """Undo `constrain`."""
        xp = library_of(values["upper"])
        return xp.log(xp.asarray(values["upper"])[..., None])

    def simulate(self, rng: np.random.Generator) -> tuple[Problem, Floats]:
        """Draw the upper end from the prior, and as many observations below it."""
        upper = self._prior.draw(1, rng)[0]
        return self.changed(y=upper * rng.random(len(self.y))), upper

    def design(self) -> Document:
        """Return the prior and the number of observations."""
        return described(self, without="y") | {"rows": len(self.y)}

    def faults(self, values: Floats | None = None) -> Iterator[faults.Fault]:
        """Yield the faults that leave the posterior a Pareto."""
        shape, wall = self._dist.shape, self._dist.scale
        twice = partial(self.changed, y=np.tile(self.y, 2))
        yield implied(
            faults.DATA_COUNTED_TWICE, "the posterior with every observation twice", twice
        )
        yield from jacobian_faults("upper", lambda extra: _Walled(Pareto(shape - extra, wall)))

    def overview(self) -> Overview:
        """Name the data and the posterior."""
        posterior = f"Pareto(shape {self._dist.shape:g}, scale {self._dist.scale:g})"
        return Overview(counted(len(self.y), "uniform observation"), posterior)


class _Walled(Univariate):
    has_wall = True

    def __init__(self, dist: Pareto) -> None:
        super().__init__(Variable("upper"), dist)


NAMED = {
    "wall": NamedProblem(
        partial(ParetoUniform, [1.1, 0.4, 2.0], shape=1, scale=1),
        Theme.WALL,
        "a density that peaks at a wall, and a heavy tail",
    )
}
