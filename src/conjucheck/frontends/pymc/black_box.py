"""A PyMC model whose log density is a Python function."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pytensor.graph import Apply, Op

from conjucheck.core.density import Density


class _Value(Op):  # type: ignore[misc]
    def __init__(self, density: Density) -> None:
        self._density = density

    def make_node(self, x: Any) -> Apply:
        return Apply(self, [pt.as_tensor(x)], [pt.dscalar()])

    def perform(self, node: Apply, inputs: list[Any], outputs: list[list[Any]]) -> None:
        outputs[0][0] = np.asarray(self._density.log_density(inputs[0][None])[0])


class _Gradient(_Value):
    def make_node(self, x: Any) -> Apply:
        return Apply(self, [x], [x.type()])

    def perform(self, node: Apply, inputs: list[Any], outputs: list[list[Any]]) -> None:
        outputs[0][0] = self._density.with_gradient(inputs[0][None])[1][0]


class _Differentiable(_Value):
    def pullback(self, inputs: list[Any], outputs: list[Any], cotangents: list[Any]) -> list[Any]:
        return [cotangents[0] * _Gradient(self._density)(inputs[0])]


def model_of(density: Density) -> pm.Model:
    """Return a model of the density's only variable, which starts where the density does."""
    (variable,) = density.variables
    with pm.Model(model=None) as model:
        x = pm.Flat(variable.name, shape=variable.shape, initval=density.start)
        pm.Potential(
            "log_density", (_Differentiable if density.has_gradient else _Value)(density)(x)
        )
    return model
