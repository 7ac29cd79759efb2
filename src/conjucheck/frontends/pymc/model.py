"""A ``pm.Model`` as a `Density`."""

import warnings
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
from pymc.initial_point import make_initial_point_fn
from pymc.model.transform.conditioning import change_value_transforms
from pymc.model.transform.optimization import freeze_dims_and_data
from pymc.pytensorf import rewrite_pregrad
from pytensor.graph import Variable as Node
from pytensor.graph import ancestors
from pytensor.tensor import TensorConstant
from pytensor.tensor.random.type import RandomType

from conjucheck.base.arrays import Floats, slices
from conjucheck.base.errors import InputError, UnsupportedError
from conjucheck.core.density import Density, Measure
from conjucheck.core.variables import Variable, split
from conjucheck.frontends.pymc import priors
from conjucheck.frontends.pymc.batches import Batched, flattened, tensor_of
from conjucheck.frontends.pymc.density import axes_of
from conjucheck.frontends.pymc.fingerprint import data_of
from conjucheck.frontends.pymc.simulator import PyMCSimulator
from conjucheck.frontends.pymc.starts import copied

_FUNCTIONS = ("_logp", "_constrain", "_unconstrain", "_derivers", "_log_likelihoods")


class PyMCDensity(Density):
    """The model as it is now. Later changes to it, or to its data, do not reach this."""

    language = "PyMC"
    simplex_power = 1.0

    def __init__(self, model: pm.Model) -> None:
        model = model.root
        if not model.free_RVs:
            raise InputError("The model has no free variables, so it has no posterior.")
        self._original = model
        self._state = _state_of(model)
        self._model = copied(model, _frozen)
        self._free = self._model.free_RVs
        if any(each.dtype == "float32" for each in self._model.value_vars):
            raise UnsupportedError(
                "The model is in float32, which has too few digits for an exact answer. Build it "
                "with PyTensor's floatX set to float64."
            )
        priors.refuse_point_masses(model)
        point = self._model.initial_point(random_seed=0)
        starts = [point[each.name] for each in self._values]
        self._shapes = [each.shape for each in starts]
        self.sizes = tuple(each.size for each in starts)
        self.start = np.concatenate(starts, axis=None, dtype=float)
        self.variables = tuple(_variable(self._model, each) for each in self._free)
        self.derived = tuple(each.name for each in model.deterministics)
        self.no_evidence = priors.why_no_evidence(model)
        self.is_proper = not self.no_evidence
        self.is_plain = priors.is_plain(self._model)
        with warnings.catch_warnings(action="ignore"):  # they are for those who write operations
            self.cost = self._logp.cost

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in _FUNCTIONS}

    @property
    def _values(self) -> list[Node]:
        return [self._model.rvs_to_values[each] for each in self._free]

    def model(self) -> pm.Model:
        """Return the user's own model if it is still the same, and otherwise the copy."""
        before, now = self._state, _state_of(self._original)
        is_same = len(before) == len(now) and all(map(np.array_equal, before, now))
        return self._original if is_same else self._model

    @cached_property
    def _logp(self) -> Batched:
        logp = rewrite_pregrad(self._model.logp())
        if any(isinstance(node.type, RandomType) for node in ancestors([logp])):
            raise UnsupportedError(
                "The model's log density is random, as with pm.Minibatch or pm.Simulator, so it "
                "has no exact posterior."
            )
        try:
            slopes = [_gradient(logp, each) for each in self._values]
        except (NotImplementedError, pytensor.gradient.NullTypeGradError):
            self.has_gradient = False
            slopes = [pt.zeros(len(self.start))]
        return flattened(
            self._values, self._shapes, [logp, *slopes], self.start, 1 + len(self.start)
        )

    def with_gradient(self, x: Floats) -> tuple[Floats, Floats]:
        """Return the log density and its gradient."""
        found = self._logp(x)
        return np.where(found[:, 0] < np.inf, found[:, 0], -np.inf), found[:, 1:]

    @cached_property
    def _constrain(self) -> Batched:
        outputs = self._model.replace_rvs_by_values(self._free)
        width = sum(each.size for each in self.variables)
        return flattened(self._values, self._shapes, outputs, self.start, width)

    def constrain(self, x: Floats) -> Floats:
        """Return the variables' values."""
        return self._constrain(x)

    @cached_property
    def _unconstrain(self) -> Batched:
        free = self._free
        outputs = [
            transform.forward(each, *each.owner.inputs) if transform else each
            for each in free
            for transform in [self._model.rvs_to_transforms[each]]
        ]
        shapes = [each.shape for each in self.variables]
        return flattened(
            free, shapes, outputs, self.constrain(self.start[None])[0], len(self.start)
        )

    def unconstrain(self, columns: Floats) -> Floats:
        """Undo `constrain`."""
        return self._unconstrain(columns)

    def derived_variable(self, name: str) -> Variable:
        """Return a deterministic variable's shape and labels."""
        return _labelled(self._model, name)

    @cached_property
    def _derivers(self) -> dict[tuple[str, ...], tuple[Batched, list[Variable]]]:
        return {}

    def derive(self, x: Floats, names: tuple[str, ...]) -> Mapping[str, Floats]:
        """Return the values of some deterministic variables."""
        if names not in self._derivers:
            variables = list(map(self.derived_variable, names))
            outputs = self._model.replace_rvs_by_values([self._model[name] for name in names])
            width = sum(each.size for each in variables)
            function = flattened(self._values, self._shapes, outputs, self.start, width)
            self._derivers[names] = function, variables
        function, variables = self._derivers[names]
        return split(function(x), variables)

    def observations(self) -> Mapping[str, np.ndarray]:
        """Return the values of the observed variables."""
        values = self._model.rvs_to_values
        observed = self._model.observed_RVs
        return {each.name: values[each].eval(mode="FAST_COMPILE") for each in observed}

    def measure_of(self, name: str) -> Measure:
        """Return what an observed variable is taken as."""
        variable = self._model[name]
        op = tensor_of(variable).owner.op
        if "Censored" in type(op).__name__:
            return Measure.CENSORED
        if variable.dtype.startswith("float"):
            return Measure.CONTINUOUS
        return Measure.SHARES if getattr(op, "ndim_supp", 0) else Measure.COUNTS

    @cached_property
    def _log_likelihoods(self) -> Any:
        terms = self._model.logp(self._model.observed_RVs, sum=False)
        return pm.compile(self._values, terms, mode="FAST_COMPILE", on_unused_input="ignore")

    @np.errstate(all="ignore")
    def log_likelihoods(self, x: Floats) -> Mapping[str, Floats]:
        """Return the log likelihood of each observation."""
        rows = []
        for point in x:
            pieces = zip(self._values, slices(self.sizes), self._shapes, strict=True)
            values = (point[own].reshape(shape).astype(each.dtype) for each, own, shape in pieces)
            rows.append(self._log_likelihoods(*values))
        names = (each.name for each in self._model.observed_RVs)
        columns = (np.reshape(own, (len(x), -1)) for own in zip(*rows, strict=True))
        return dict(zip(names, columns, strict=True))

    def statement(self, name: str) -> str:
        """Return a variable's distribution as PyMC prints it."""
        variable = self._original.named_vars.get(name)
        is_printed = variable in self._original.free_RVs and hasattr(variable, "str_repr")
        text = variable.str_repr() if is_printed else ""
        # PyMC hides some constants and rounds the others, which are just what a reader needs.
        return "" if not text or "<constant>" in text or _rounds(text, variable) else text

    def simulator(self) -> PyMCSimulator:
        """Return the model as one that makes its own data."""
        return PyMCSimulator(self._model)

    def prior_points(self, size: int, rng: np.random.Generator) -> Floats:
        """Return draws of the prior, in which a variable with an improper one is at its start."""
        drawn = {each: "prior" for each in self._free if not priors.is_flat(each)}
        points = []
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            try:
                draw = make_initial_point_fn(model=self._model, overrides=drawn, jitter_rvs=set())
            except NotImplementedError:
                return super().prior_points(size, rng)
            for seed in rng.integers(2**30, size=size).tolist():
                try:
                    point = draw(seed)
                except (NotImplementedError, ValueError):  # a draw may be no valid parameter
                    continue
                points.append(
                    np.concatenate([point[each.name] for each in self._values], axis=None)
                )
        return np.array(points, dtype=float).reshape(-1, len(self.start))


def _frozen(model: pm.Model) -> pm.Model:
    """Fix the data, and give an angle the interval in which PyMC reports it."""
    interval = pm.distributions.transforms.Interval(-np.pi, np.pi)
    transforms = model.rvs_to_transforms.items()
    angles = {each: interval for each, own in transforms if getattr(own, "name", "") == "circular"}
    return freeze_dims_and_data(change_value_transforms(model, angles) if angles else model)


def _state_of(model: pm.Model) -> list[Any]:
    return [list(model.named_vars), *(each.get_value() for each in data_of(model))]


def _rounds(text: str, variable: Node) -> bool:
    nodes = (each for each in ancestors([variable]) if isinstance(each, TensorConstant))
    numbers = (each.data.item() for each in nodes if each.data.size == 1)
    return any(f"{each:.3g}" in text and float(f"{each:.3g}") != each for each in numbers)


def _gradient(logp: Node, value: Node) -> Node:
    if value.dtype != "float64":
        return pt.zeros(tensor_of(value).shape)
    return pytensor.grad(logp, value, disconnected_inputs="ignore")


def _labelled(model: pm.Model, name: str) -> Variable:
    """Return a variable with the model's labels, or else with PyMC's numbers from 0."""
    shape, axes = axes_of(model, name)
    coords = {}
    for number, (length, axis) in enumerate(zip(shape, axes, strict=True)):
        is_named = axis.name and axis.name not in coords
        is_labelled = axis.labels and len(set(axis.labels)) == len(axis.labels) == length
        dim = axis.name if is_named else f"{name}_dim_{number}"
        coords[str(dim)] = (
            axis.labels if axis.labels and is_labelled else tuple(map(str, range(length)))
        )
    return Variable(name, coords)


def _variable(model: pm.Model, free: Node) -> Variable:
    coords = _labelled(model, free.name).coords
    transform = model.rvs_to_transforms[free]
    is_simplex = getattr(transform, "name", "") == "simplex"
    return Variable(free.name, coords, simplex=is_simplex, discrete=free.dtype != "float64")
