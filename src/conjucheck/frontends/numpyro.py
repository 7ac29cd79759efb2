"""A NumPyro model as a `Density`. JAX is in double precision only while it works for us."""

import math
import traceback
from collections.abc import Callable, Mapping
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
from numpyro import distributions, handlers
from numpyro.infer import init_to_feasible, util
from numpyro.primitives import Messenger

from conjucheck.base.arrays import Floats, slices
from conjucheck.base.errors import InputError, UnsupportedError, listing
from conjucheck.core.density import Density, Measure
from conjucheck.core.variables import Variable, split, unlabelled
from conjucheck.frontends.jax_batches import batched, double_precision, with_gradient
from conjucheck.frontends.numpyro_simulator import NumPyroSimulator
from conjucheck.frontends.wrappers import NumPyroModel

type Site = Mapping[str, Any]

_NUMPYRO = Path(numpyro.__file__).parent
# A batch has about so many values of the model's sites.
_BATCH_VALUES = 20_000
_LARGEST_BATCH = 128
_FUNCTIONS = ("_compiled", "_derivers", "_log_likelihoods")


class _WithoutKeys(Messenger):  # type: ignore[misc]
    """Refuses a model that makes random numbers of its own."""

    def process_message(self, message: Site) -> None:
        if message["type"] == "prng_key":
            raise UnsupportedError(
                "The model asks for a random key, so its density is random, and it has no exact "
                "posterior."
            )


class _Quoting(Messenger):  # type: ignore[misc]
    """Notes the line of the user's code that made each site."""

    def process_message(self, message: dict[str, Any]) -> None:
        frames = traceback.extract_stack()[-2::-1]
        own = (each for each in frames if not Path(each.filename).is_relative_to(_NUMPYRO))
        message["statement"] = next(own).line or ""


class NumPyroDensity(Density):
    """The density that NumPyro's own samplers see."""

    language = "NumPyro"

    def __init__(self, model: NumPyroModel) -> None:
        if not callable(model.function):
            raise InputError(f"The model is a {type(model.function).__name__}. Give its function.")
        args, kwargs = jax.tree.map(_in_double, (model.args, model.kwargs))
        self._model = NumPyroModel(model.function, *args, **kwargs)
        with double_precision():
            sites = self._traced()
            free = [site for site in sites if site["type"] == "sample" and not site["is_observed"]]
            if not free:
                raise InputError("The model has no latent sites, so it has no posterior.")
            starts = [np.asarray(_unconstrained(site)) for site in free]
        self._shapes = [start.shape for start in starts]
        self.sizes = tuple(start.size for start in starts)
        self.start = np.concatenate(starts, axis=None, dtype=float)
        self.variables = tuple(map(_variable, free))
        self._derived = {
            site["name"]: unlabelled(site["name"], np.shape(site["value"]))
            for site in sites
            if site["type"] == "deterministic"
        }
        self.derived = tuple(self._derived)
        self._statements = {site["name"]: site["statement"] for site in free}
        samples = [site for site in sites if site["type"] == "sample"]
        self._observations = {
            site["name"]: np.asarray(site["value"])
            for site in samples
            if site["is_observed"] and np.size(site["value"])
        }
        self._measures = {site["name"]: _measure(site) for site in samples if site["is_observed"]}
        if doubtful := [site["name"] for site in samples if not _is_normalised(site)]:
            self.no_evidence = f"the density of {listing(doubtful)} need not be normalised"
        self._not_generative = [site["name"] for site in samples if not _is_generative(site)]
        self.is_proper = not self.no_evidence
        values = sum(np.size(site["value"]) for site in samples)
        self.cost = 300 + 10 * values
        self._batch = int(np.clip(_BATCH_VALUES // values, 1, _LARGEST_BATCH))

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in _FUNCTIONS}

    def numpyro_model(self) -> NumPyroModel:
        """Return the model, with its arguments in double precision."""
        return self._model

    def _traced(self) -> list[Site]:
        model = self._model
        started = handlers.substitute(
            handlers.seed(_WithoutKeys(_Quoting(model.function)), 0), substitute_fn=init_to_feasible
        )
        try:
            sites = list(handlers.trace(started).get_trace(*model.args, **model.kwargs).values())
        except UnsupportedError:
            raise
        except Exception as error:
            raise InputError(
                f"The model fails when it is called: {type(error).__name__}: {error}"
            ) from error
        for site in sites:
            if site["type"] == "sample" and site["name"].endswith("_unobserved"):
                raise UnsupportedError(
                    f"obs_mask gives {site['name']!r} entries that have no distribution. Give the "
                    "observed and the missing values a site each."
                )
            if site["type"] == "plate" and site["args"][1] not in (None, site["args"][0]):
                raise UnsupportedError(
                    f"The plate {site['name']!r} takes a subsample, so the model's log density is "
                    "random, and it has no exact posterior."
                )
        return sites

    def _pieces(self, vector: Any, shapes: list[tuple[int, ...]]) -> tuple[Any, dict[str, Any]]:
        """Return the model with its discrete sites set, and the other sites' parts of a vector."""
        places = slices(list(map(math.prod, shapes)))
        pieces = {
            each.name: vector[place].reshape(shape)
            for each, place, shape in zip(self.variables, places, shapes, strict=True)
        }
        whole = {
            each.name: pieces.pop(each.name).astype(int) for each in self.variables if each.discrete
        }
        return handlers.substitute(handlers.seed(self._model.function, 0), whole), pieces

    def _one_log_density(self, x: Any) -> Any:
        model, pieces = self._pieces(x, self._shapes)
        args, kwargs = self._model.args, self._model.kwargs
        total = -util.potential_energy(model, args, kwargs, pieces)
        if discrete := [each.name for each in self.variables if each.discrete]:
            sites = self._sites(x)
            for site in (sites[name] for name in discrete):
                total = jnp.where(site["fn"].support(site["value"]).all(), total, -jnp.inf)
        return total

    def _mapped(self, way: Callable[..., Any], shapes: list[tuple[int, ...]], vector: Any) -> Any:
        """Take a vector with these shapes in it to coordinates or to values."""
        model, pieces = self._pieces(vector, shapes)
        found = way(model, self._model.args, self._model.kwargs, pieces)
        pairs = zip(self.variables, slices(list(map(math.prod, shapes))), strict=True)
        parts = [vector[own] if each.discrete else found[each.name].ravel() for each, own in pairs]
        return jnp.concatenate(parts)

    @cached_property
    def _compiled(self) -> list[Callable[[Floats], Floats]]:
        """The log density with its gradient, `constrain` and `unconstrain`."""
        shapes = [each.shape for each in self.variables]
        functions: list[tuple[Callable[[Any], Any], int]] = [
            (with_gradient(self._one_log_density), len(self.start)),
            (partial(self._mapped, util.constrain_fn, self._shapes), len(self.start)),
            (partial(self._mapped, util.unconstrain_fn, shapes), sum(map(math.prod, shapes))),
        ]
        try:
            with double_precision():
                return [batched(function, size, self._batch) for function, size in functions]
        except (NotImplementedError, TypeError, ValueError) as error:
            raise InputError(
                f"JAX cannot compute the model's density: {type(error).__name__}: {error!s:.300}"
            ) from error

    def with_gradient(self, x: Floats) -> tuple[Floats, Floats]:
        """Return the log density and its gradient."""
        found = self._compiled[0](x)
        return np.where(found[:, 0] < np.inf, found[:, 0], -np.inf), found[:, 1:]

    def constrain(self, x: Floats) -> Floats:
        """Return the sites' values."""
        return self._compiled[1](x)

    def unconstrain(self, columns: Floats) -> Floats:
        """Undo `constrain`."""
        return self._compiled[2](columns)

    def _sites(self, x: Any) -> Mapping[str, Site]:
        """Trace the model at one point."""
        model, pieces = self._pieces(x, self._shapes)
        args, kwargs = self._model.args, self._model.kwargs
        values = util.constrain_fn(model, args, kwargs, pieces)
        return handlers.trace(handlers.substitute(model, values)).get_trace(*args, **kwargs)

    def derived_variable(self, name: str) -> Variable:
        """Return the shape of a deterministic site."""
        return self._derived[name]

    @cached_property
    def _derivers(self) -> dict[tuple[str, ...], Callable[[Floats], Floats]]:
        return {}

    def derive(self, x: Floats, names: tuple[str, ...]) -> Mapping[str, Floats]:
        """Return the values of some deterministic sites."""

        def one(point: Any) -> Any:
            sites = self._sites(point)
            return jnp.concatenate([jnp.ravel(sites[name]["value"]) for name in names]).astype(
                float
            )

        if names not in self._derivers:
            with double_precision():
                self._derivers[names] = batched(one, len(self.start), self._batch)
        return split(self._derivers[names](x), [self._derived[name] for name in names])

    def observations(self) -> Mapping[str, np.ndarray]:
        """Return the values of the observed sites."""
        return self._observations

    def measure_of(self, name: str) -> Measure:
        """Return what an observed site is taken as."""
        return self._measures[name]

    @cached_property
    def _log_likelihoods(self) -> Mapping[str, Callable[[Floats], Floats]]:
        def one(name: str, point: Any) -> Any:
            site = self._sites(point)[name]
            return jnp.ravel(site["fn"].log_prob(site["value"]))

        with double_precision():
            size = len(self.start)
            return {name: batched(partial(one, name), size, 16) for name in self._observations}

    def log_likelihoods(self, x: Floats) -> Mapping[str, Floats]:
        """Return the log likelihood of each observation."""
        return {name: function(x) for name, function in self._log_likelihoods.items()}

    def statement(self, name: str) -> str:
        """Return the line of code that makes a site, if it is all there and names the site."""
        line = self._statements.get(name, "")
        is_named = f'"{name}"' in line or f"'{name}'" in line
        return line if is_named and line.count("(") == line.count(")") else ""

    def simulator(self) -> NumPyroSimulator:
        """Return the model as one that makes its own data."""
        if self._not_generative:
            raise UnsupportedError(
                "No data can be simulated from this model, because the site "
                f"{listing(self._not_generative)} is improper, a factor, scaled or masked."
            )
        free = [each.name for each in self.variables]
        simulator = NumPyroSimulator(self._model, free, list(self._observations))
        simulator.require_generative()
        return simulator

    def prior_points(self, size: int, rng: np.random.Generator) -> Floats:
        """Return draws of the prior, unless it is improper."""
        model = self._model

        def one(seed: Any) -> Any:
            seeded = handlers.seed(model.function, jax.random.key(seed[0].astype(int)))
            sites = handlers.trace(seeded).get_trace(*model.args, **model.kwargs)
            parts = [_unconstrained(sites[each.name]).ravel() for each in self.variables]
            return jnp.concatenate(parts).astype(float)

        try:
            with double_precision():
                draw = batched(one, 1, size)
        except NotImplementedError:
            return super().prior_points(size, rng)
        return draw(rng.integers(2**31, size=(size, 1)).astype(float))


def _in_double(value: Any) -> Any:
    """Return a float32 array in float64, so that what is computed from it has all its digits."""
    is_single = getattr(value, "dtype", None) == np.float32
    if is_single and isinstance(value, jax.Array):
        with jax.enable_x64(True):
            return value.astype(float)
    if isinstance(value, np.ndarray):  # a copy, which the user's later changes do not reach
        return value.astype(float if is_single else value.dtype)
    return value


def _unconstrained(site: Site) -> Any:
    support = site["fn"].support
    value = jnp.asarray(site["value"])
    return value if support.is_discrete else distributions.biject_to(support).inv(value)


def _base(wrapped: Any, attribute: str) -> list[Any]:
    """Return a distribution or a constraint, and all that it wraps."""
    inner = getattr(wrapped, attribute, None)
    return [wrapped] if inner is None else [wrapped, *_base(inner, attribute)]


def _variable(site: Site) -> Variable:
    name, support = site["name"], site["fn"].support
    coords = unlabelled(name, np.shape(site["value"])).coords
    is_simplex = isinstance(
        _base(support, "base_constraint")[-1], type(distributions.constraints.simplex)
    )
    return Variable(name, coords, simplex=is_simplex, discrete=support.is_discrete)


def _measure(site: Site) -> Measure:
    kinds = " ".join(type(each).__name__ for each in _base(site["fn"], "base_dist"))
    if "Censored" in kinds:
        return Measure.CENSORED
    if "Multinomial" in kinds:
        return Measure.SHARES
    support = site["fn"].support
    return Measure.COUNTS if support is not None and support.is_discrete else Measure.CONTINUOUS


def _is_generative(site: Site) -> bool:
    """Tell whether a site adds to the density just what its draws follow."""
    parts = _base(site["fn"], "base_dist")
    unnormalised = distributions.ImproperUniform, distributions.Unit, distributions.Delta
    is_masked = any(isinstance(each, distributions.MaskedDistribution) for each in parts)
    return (
        site["scale"] is None
        and not any(isinstance(each, unnormalised) for each in parts)
        and (site["is_observed"] or not is_masked)
    )


def _is_normalised(site: Site) -> bool:
    parts = _base(site["fn"], "base_dist")
    is_known = all(type(each).__module__.startswith("numpyro.") for each in parts)
    return is_known and _is_generative(site)
