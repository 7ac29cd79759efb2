"""Tell whether two graphs of a model compute the same thing, given the same ``pm.Data``."""

import hashlib
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np
import pymc as pm
from pytensor.compile import SharedVariable
from pytensor.graph.basic import Constant, Variable
from pytensor.graph.traversal import toposort
from pytensor.tensor.random.type import RandomType

# Room for every shape among the named problems.
_MOST_REMEMBERED = 24


def remembered[T](cache: dict[Hashable, T], key: Hashable, make: Callable[[], T]) -> T:
    """Return the cache's entry. A new one may push the oldest out."""
    if key not in cache:
        if len(cache) == _MOST_REMEMBERED:
            del cache[next(iter(cache))]
        cache[key] = make()
    return cache[key]


def data_of(model: pm.Model) -> list[SharedVariable]:
    """Return the model's ``pm.Data``, without any that were frozen into constants."""
    return [each for each in model.data_vars if isinstance(each, SharedVariable)]


def fingerprint(outputs: Sequence[Variable], model: pm.Model) -> Hashable:
    """Return every operation and constant behind the outputs, and only the shapes of the data.

    Operations compare as PyTensor compares them when it merges nodes. One that does not say what
    it depends on equals only itself.
    """
    made: dict[Variable, Hashable] = {}

    def describe(variable: Variable) -> Hashable:
        if variable not in made:
            made[variable] = _root(variable, model)
        return made[variable]

    steps = []
    for number, node in enumerate(toposort(outputs)):
        steps.append((node.op, *map(describe, node.inputs)))
        for position, output in enumerate(node.outputs):
            made[output] = number, position, output.type
    return *steps, *map(describe, outputs)


def _root(variable: Variable, model: pm.Model) -> Hashable:
    if isinstance(variable, Constant):
        return variable.type, _content(variable.data, otherwise=variable.signature())
    if not isinstance(variable, SharedVariable):
        return variable.type, variable.name
    if isinstance(variable.type, RandomType):  # it is seeded before each use
        return variable.type
    value = variable.get_value(borrow=True)
    if variable in model.data_vars:
        return variable.type, variable.name, np.shape(value)
    # Only pm.Data can be swapped by name, so any other shared value counts as a constant.
    return variable.type, _content(value, otherwise=object())


def _content(value: Any, otherwise: Hashable) -> Hashable:
    """Return a digest of an array, which its owner may yet change in place."""
    if not isinstance(value, np.ndarray | np.generic):
        return otherwise
    return value.shape, hashlib.sha256(value.tobytes()).digest()
