"""Observations that are uniform from 0 to an unknown upper end, with a Pareto prior."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Self

import numpy as np

from conjucheck.analytic.distributions.pareto import Pareto
from conjucheck.base.arrays import Floats, Points, library_of
from conjucheck.base.documents import Document, packed, unpacked
from conjucheck.base.errors import InputError
from conjucheck.base.limits import MIN_PRIOR
from conjucheck.core import faults
from conjucheck.core.abilities import CLOSED_FORM, Overview, Setting, StanModel
from conjucheck.core.problem import Problem
from conjucheck.core.supports import POSITIVE
from conjucheck.core.variables import Variable
from conjucheck.families import statements
from conjucheck.families.dependent import implied, jacobian_faults
from conjucheck.families.family import Unconstrained
from conjucheck.families.named import NamedProblem, Theme
from conjucheck.families.univariate import Univariate
from conjucheck.inputs import data as _data
from conjucheck.models import stan_programs
from conjucheck.report.wording import counted

if TYPE_CHECKING:
    from pymc import Model


class ParetoUniform(Unconstrained):
    """The model ``y ~ Uniform(0, upper)`` with a Pareto prior, and its exact posterior.

    The posterior is a Pareto too. Its density is highest at the largest observation and 0 below it,
    so samplers meet a wall on one side and a heavy tail on the other. The unconstrained coordinate
    is the log of ``upper``, which keeps the wall on purpose. Below it, the log density is -inf and
    the gradient is NaN.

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

    _observed = "y"
    _coordinates = "logs of upper"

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
        self.posterior = _Walled(self._dist)
        self.log_evidence = self._prior.log_evidence(self.y)

    def arguments(self) -> Mapping[str, object]:
        """Return the data and the prior."""
        return {"y": packed(self.y), "shape": self.shape, "scale": self.scale}

    @classmethod
    def from_arguments(cls, arguments: Document) -> Self:
        """Rebuild the problem."""
        return cls(**arguments | {"y": unpacked(arguments["y"])})

    def model(self) -> "Model":
        """Return the problem as a new ``pm.Model``."""
        from conjucheck.models.pymc_models import pareto_uniform

        return pareto_uniform(self.y, self.shape, self.scale)

    def stan_model(self) -> StanModel:
        """Return the problem as a Stan program with its data."""
        return stan_programs.pareto_uniform(self.y, self.shape, self.scale)

    def _log_density(self, parts: Sequence[Points]) -> Points:
        above = parts[0] - math.log(self._dist.scale)
        return library_of(above).where(above >= 0, -self._dist.shape * above, -np.inf)[()]

    def _gradient(self, parts: Sequence[Points]) -> Sequence[Points]:
        is_inside = parts[0] >= math.log(self._dist.scale)
        return [library_of(parts[0]).where(is_inside, -self._dist.shape, np.nan)]

    def simulate(self, rng: np.random.Generator) -> tuple[Problem, Floats]:
        """Draw the upper end from the prior, and as many observations below it."""
        upper = self._prior.draw(1, rng)[0]
        return self.changed(y=upper * rng.random(len(self.y))), upper

    def design(self) -> Document:
        """Return the prior and the number of observations."""
        return super().design() | {"rows": len(self.y)}

    def faults(self, values: Floats | None = None) -> Iterator[faults.Fault]:
        """Yield the faults that leave the posterior a Pareto."""
        shape, wall = self._dist.shape, self._dist.scale
        twice = partial(self.changed, y=np.tile(self.y, 2))
        yield implied(
            faults.DATA_COUNTED_TWICE, "the posterior with every observation twice", twice
        )
        yield from jacobian_faults("upper", lambda extra: _Walled(Pareto(shape - extra, wall)))

    def setting(self) -> Setting:
        """Return the model, the prior and the data, as a report states them."""
        return Setting(
            f"Pareto-uniform, {counted(len(self.y), 'observation')}",
            CLOSED_FORM,
            "y ~ Uniform(0, upper)",
            [f"upper ~ {statements.law('Pareto', shape=self.shape, scale=self.scale)}"],
            self.data().items(),
        )

    def overview(self) -> Overview:
        """Name the data and the posterior."""
        posterior = f"Pareto(shape {self._dist.shape:g}, scale {self._dist.scale:g})"
        return Overview(counted(len(self.y), "uniform observation"), posterior)


class _Walled(Univariate):
    has_wall = True

    def __init__(self, dist: Pareto) -> None:
        super().__init__(Variable("upper", support=POSITIVE), dist)


NAMED = {
    "wall": NamedProblem(
        partial(ParetoUniform, [1.1, 0.4, 2.0], shape=1, scale=1),
        Theme.WALL,
        "a density that peaks at a wall, and a heavy tail",
    )
}
