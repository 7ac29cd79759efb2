"""A Stan program as a `Density`."""

import ctypes
import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from conjucheck.base.arrays import Floats, Indices, as_numbers, slices
from conjucheck.base.errors import InputError, UnsupportedError
from conjucheck.core.abilities import StanModel
from conjucheck.core.density import Density
from conjucheck.core.variables import Variable, join, split, unlabelled
from conjucheck.frontends.stan.source import (
    for_density,
    read,
    require_stanli,
    statements_of,
    up_to_parameters,
    without_comments,
)

# What can make a hole, a spike or a second mode.
_BRANCHES = re.compile(
    r"\b(reject|log_mix|log_sum_exp|negative_infinity|step|floor|ceil|round|sin|cos)\b|\?"
    r"|\bif\s*\((?!\s*!prior_only)"
)
# Far from the mass, one evaluation of these can take many seconds.
_SOLVERS = re.compile(
    r"\b(integrate_ode|ode_|dae|algebra_solver|solve_newton|solve_powell)\w*\s*\("
)
_COST_OF_SOLVERS = 10**8
_LOADED = ("_bridge", "_transform", "_rng")


class StanDensity(Density):
    """The coordinates of each variable are put in C order, where Stan has its own."""

    language = "Stan"
    no_evidence = "a Stan program need not keep the constants of its density"
    simplex_power = 0.5

    def __init__(self, model: StanModel, keeps_scaling: bool = False) -> None:
        self._source = read(model)
        self._quiet = self._source._replace(
            program=for_density(self._source.program, keeps_scaling)
        )
        bridge = self._bridge
        names = bridge.param_names()
        if not bridge.param_unc_num():
            raise InputError("The program has no parameters, so it has no posterior.")
        shapes = _shapes(names)
        counts = Counter(name.partition(".")[0] for name in bridge.param_unc_names())
        ours = {theirs: own for own, theirs in model.names.items()}
        self.sizes = tuple(counts[name] for name in shapes)
        self.start = np.zeros(sum(self.sizes))
        self.variables = tuple(
            replace(unlabelled(name, shape, 1), name=ours.get(name, name))
            for name, shape in shapes.items()
        )
        self._listed = _shapes(bridge.param_names(include_tp=True, include_gq=True))
        self.derived = tuple(name for name in self._listed if name not in shapes)
        self._names = model.names
        # Stan lists values with the first index running fastest.
        places = slices([math.prod(shape) for shape in shapes.values()])
        self._columns = np.concatenate(
            [
                np.r_[own].reshape(shape, order="F")
                for own, shape in zip(places, shapes.values(), strict=True)
            ],
            axis=None,
        )
        self._order = np.arange(len(self.start))
        self._order = self._coordinate_order()
        self._find_constraints()
        self._require_fixed()
        code = without_comments(self._source.program).split("generated quantities")[0]
        self.is_plain = not _BRANCHES.search(
            code.partition("parameters")[2] + code.partition("data")[0]
        )
        numbers = sum(
            np.size(each) for each in self._source.data.values() if not isinstance(each, dict)
        )
        self.cost = 1500 + 5 * (numbers + len(self.start))
        if _SOLVERS.search(code):
            self.cost = _COST_OF_SOLVERS

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in _LOADED}

    def stan_model(self) -> StanModel:
        """Return the program's whole text, with its data."""
        return self._source

    @cached_property
    def _bridge(self) -> Any:
        return loaded(require_stanli().bridgestan_model, self._quiet)

    @cached_property
    def _transform(self) -> Any:
        """The parameters alone: stanli would run the later blocks, which can fail or be slow."""
        alone = self._quiet._replace(program=up_to_parameters(self._quiet.program))
        return loaded(require_stanli().bridgestan_model, alone)

    def as_sampled(self) -> Density:
        """Return the density with the offsets and the multipliers that Stan's lp__ counts."""
        if for_density(self._source.program, keeps_scaling=True) == self._quiet.program:
            return self
        return StanDensity(self._source, keeps_scaling=True)

    def _require_fixed(self) -> None:
        """Refuse a program whose transformed data are drawn anew for each seed."""
        if "_rng" not in up_to_parameters(self._quiet.program):
            return
        other = loaded(partial(require_stanli().bridgestan_model, seed=2), self._quiet)
        point = np.linspace(0.1, 0.2, len(self.start))
        with suppress(RuntimeError):
            if other.log_density(point) == self._bridge.log_density(point):
                return
        raise UnsupportedError(
            "The program draws random numbers in its transformed data, so its posterior changes "
            "with the seed. Give those numbers as data."
        )

    def _coordinate_order(self) -> Indices:
        """Return Stan's place for each of ours: that of the coordinate which moves each entry."""
        order = np.arange(len(self.start))
        bits = (order >> np.arange(len(order).bit_length())[:, None]) & 1
        values = self.constrain(np.vstack([self.start, bits / 2]))
        movers = 2 ** np.arange(len(bits)) @ (values[1:] != values[0])
        columns = slices([each.size for each in self.variables])
        for own, entries in zip(slices(self.sizes), columns, strict=True):
            if sorted(movers[entries]) == order[own].tolist():
                order[own] = movers[entries]
        return order

    def _find_constraints(self) -> None:
        """Find the variables whose rows sum to 1 or to 0, or have a length of 1."""
        trials = np.random.default_rng(0).uniform(-1, 1, (3, len(self.start)))
        values = split(self.constrain(trials), self.variables)
        self._constraints = {}
        for each, size in zip(self.variables, self.sizes, strict=True):
            own = values[each.name]
            for kind in ("simplex", "zero sum", "unit") if each.shape and size < each.size else ():
                if np.allclose(_projected(own, kind), own, rtol=0, atol=1e-12):
                    self._constraints[each.name] = kind
        self.variables = tuple(
            replace(each, simplex=self._constraints.get(each.name) == "simplex")
            for each in self.variables
        )

    def with_gradient(self, x: Floats) -> tuple[Floats, Floats]:
        """Return the log density and its gradient."""
        logs, gradients = np.empty(len(x)), np.empty(x.shape)
        arrays = self._in_stans_order(x), logs, gradients
        has_failed = _by_rows(self._bridge, "bs_log_density_gradient", (True, True), arrays)
        logs[has_failed | ~(logs < np.inf)] = -np.inf
        return logs, gradients[:, self._order]

    def constrain(self, x: Floats) -> Floats:
        """Return the parameters' values."""
        found = np.empty((len(x), len(self._columns)))
        arrays = self._in_stans_order(x), found
        flags, ends = (False, False), (None, None)
        found[_by_rows(self._transform, "bs_param_constrain", flags, arrays, ends)] = np.nan
        return found[:, self._columns]

    def derived_variable(self, name: str) -> Variable:
        """Return the shape of a transformed parameter or a generated quantity."""
        return unlabelled(name, self._listed[name], 1)

    def derive(self, x: Floats, names: tuple[str, ...]) -> Mapping[str, Floats]:
        """Return some of those. Random ones differ from call to call."""
        sizes = [math.prod(shape) for shape in self._listed.values()]
        places = dict(zip(self._listed, slices(sizes), strict=True))
        bridge = self._bridge
        # Generated quantities can be slow, or fail where the density does not.
        generates = max(places[name].stop for name in names) > bridge.param_num(include_tp=True)
        found = np.empty((len(x), bridge.param_num(include_tp=True, include_gq=generates)))
        arrays = self._in_stans_order(x), found
        ends = self._rng.ptr, None
        found[_by_rows(bridge, "bs_param_constrain", (True, generates), arrays, ends)] = np.nan
        return {
            name: found[:, places[name]].reshape((len(x), *self._listed[name]), order="F")
            for name in names
        }

    @cached_property
    def _rng(self) -> Any:
        return self._bridge.new_rng(0)

    def observations(self) -> Mapping[str, np.ndarray]:
        """Return the data that the program names."""
        words = set(re.findall(r"\w+", without_comments(self._source.program)))
        return {name: as_numbers(each) for name, each in self._source.data.items() if name in words}

    def log_likelihoods(self, x: Floats) -> Mapping[str, Floats]:
        """Return ``log_lik``, if the program has that usual name for them."""
        if "log_lik" not in self.derived:
            return {}
        return {"the data": self.derive(x, ("log_lik",))["log_lik"].reshape(len(x), -1)}

    def statement(self, name: str) -> str:
        """Return the statements that give a parameter a distribution."""
        return statements_of(self._source.program, self._names.get(name, name))

    def _in_stans_order(self, x: Floats) -> Floats:
        points = np.empty(x.shape)
        points[:, self._order] = x
        return points

    @np.errstate(all="ignore")
    def unconstrain(self, columns: Floats) -> Floats:
        """Undo `constrain`. Stan refuses values that rounding has moved, so those are mended."""
        named = split(columns, self.variables)
        for name, kind in self._constraints.items():
            named[name] = _projected(named[name], kind)
        values = np.empty(columns.shape)
        values[:, self._columns] = join(named, self.variables)
        found = np.empty((len(columns), len(self.start)))
        found[_by_rows(self._transform, "bs_param_unconstrain", (), (values, found))] = np.nan
        return found[:, self._order]


def loaded(load: Any, model: StanModel) -> Any:
    """Call one of stanli's constructors, and say why Stan cannot take the program or the data."""
    try:
        return load(stan_code=model.program, data=model.data)
    except RuntimeError as error:
        message = str(error).strip()
        if "unsupported" in message:
            raise UnsupportedError(
                f"The program is valid, but stanli cannot run it yet. It said: {message:.300}"
            ) from None
        message = re.sub(r"^stanli [\w ]+: ", "", message).replace(
            "unknown data variable", "they lack"
        )
        raise InputError(f"Stan cannot load the program with its data: {message}") from None


def _by_rows(
    bridge: Any,
    name: str,
    flags: tuple[bool, ...],
    arrays: tuple[Floats, ...],
    ends: tuple[object, ...] = (None,),
) -> NDArray[np.bool_]:
    """Call one of BridgeStan's C functions on each row of some arrays, and say where it failed.

    Its Python methods take longer than most models do. `ends` are the last arguments.
    """
    call = bridge.stanlib[name]
    pointers = [ctypes.c_void_p] * (len(arrays) + len(ends))
    call.argtypes = [ctypes.c_void_p, *[ctypes.c_bool] * len(flags), *pointers]
    constants = map(repeat, (bridge.model, *flags))
    rows = map(call, *constants, *map(_row_addresses, arrays), *map(repeat, ends))
    return np.fromiter(rows, bool, len(arrays[0]))


def _row_addresses(array: Floats) -> range:
    step = array.itemsize * math.prod(array.shape[1:])
    return range(array.ctypes.data, array.ctypes.data + step * len(array), step)


def _shapes(names: Iterable[str]) -> dict[str, tuple[int, ...]]:
    """Return each variable's shape, which is the index of its last entry, such as m.2.3."""
    parts = (name.split(".") for name in names)
    return {
        name: tuple(int(each) if each.isdigit() else 2 for each in index) for name, *index in parts
    }


def _projected(values: Floats, kind: str) -> Floats:
    if kind == "zero sum":
        return values - values.mean(axis=-1, keepdims=True)
    sizes = np.abs(values).sum(axis=-1) if kind == "simplex" else np.linalg.norm(values, axis=-1)
    return (np.abs(values) if kind == "simplex" else values) / sizes[..., None]
