"""Data from a NumPyro model's own prior, and the model of those data."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from numpyro import distributions, handlers
from numpyro.primitives import Messenger

from conjucheck.base.arrays import Floats
from conjucheck.base.errors import UnsupportedError
from conjucheck.core.density import Arrays
from conjucheck.frontends.jax_batches import compiled, double_precision
from conjucheck.frontends.wrappers import NumPyroModel

# So many points at most are evaluated at once, and every call is padded to it.
_BATCH = 100


class _Unobserved(Messenger):  # type: ignore[misc]
    """Draws each observed site anew, in the shape that its observations have."""

    def process_message(self, message: dict[str, Any]) -> None:
        if message["type"] == "sample" and message["is_observed"]:
            law: distributions.Distribution = message["fn"]
            shape = jnp.shape(message["value"])
            batch = jnp.broadcast_shapes(shape[: len(shape) - law.event_dim], law.batch_shape)
            message.update(fn=law.expand(batch), value=None, is_observed=False)


class NumPyroSimulator:
    """`free` and `observed` are the names of the model's sites."""

    def __init__(self, model: NumPyroModel, free: list[str], observed: list[str]) -> None:
        self._model = model
        self._free = free
        self._observed = observed
        self._log_likelihood: Callable[..., Any] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._model, self._free, self._observed)

    def require_generative(self) -> None:
        """Raise `UnsupportedError` unless simulated data follow the density that they then get."""
        function = self._model.function
        with double_precision():
            first, second = (self._trace(handlers.seed(function, seed)) for seed in (0, 1))
            drawn = self._trace(handlers.seed(_Unobserved(function), 0))
            values = {name: drawn[name]["value"] for name in (*self._free, *self._observed)}
            fitted = self._trace(handlers.substitute(handlers.seed(function, 0), values))
            for name, value in values.items():
                then, now = (each[name]["fn"].log_prob(value).sum() for each in (drawn, fitted))
                why = "it feeds on its own observations, as in a scan"
                is_sound = np.allclose(then, now, equal_nan=True)
                one, other = first[name]["value"], second[name]["value"]
                if name in self._observed and not np.array_equal(one, other, equal_nan=True):
                    why, is_sound = "its observed value depends on a parameter", False
                if not is_sound:
                    raise UnsupportedError(f"The site {name!r} cannot be simulated, because {why}.")

    def _trace(self, function: Any) -> Any:
        return handlers.trace(function).get_trace(*self._model.args, **self._model.kwargs)

    @cached_property
    def _draw(self) -> Callable[..., Any]:
        def one(seed: Any) -> Any:
            sites = self._trace(
                handlers.seed(_Unobserved(self._model.function), jax.random.key(seed))
            )
            return [
                {name: sites[name]["value"] for name in own} for own in (self._free, self._observed)
            ]

        return compiled(one, np.uint32(0))

    def simulate(self, seed: int) -> tuple[Arrays, Arrays]:
        """Return the latent sites and the observed ones, drawn from the prior."""
        free, observed = self._draw(np.uint32(seed % 2**32))
        return free, observed

    def _observing(self, data: Arrays) -> object:
        model = self._model
        return handlers.substitute(model.function, dict(data))(*model.args, **model.kwargs)

    def given(self, data: Arrays) -> NumPyroModel:
        """Return the model of these data, which are its only argument."""
        return NumPyroModel(self._observing, data)

    def log_likelihood(self, data: Arrays, values: Mapping[str, Floats]) -> Floats:
        """Return the log likelihood of the data at each (point, *shape) value."""

        def one(observed: Any, point: Any) -> Any:
            sites = self._trace(handlers.substitute(self._model.function, observed | point))
            return sum(sites[name]["fn"].log_prob(observed[name]).sum() for name in observed)

        count = len(values[self._free[0]])
        rows = np.arange(_BATCH) % count
        kinds = self.simulate(0)[0]
        padded = {name: values[name][rows].astype(kinds[name].dtype) for name in self._free}
        if self._log_likelihood is None:
            self._log_likelihood = compiled(jax.vmap(one, (None, 0)), data, padded)
        return self._log_likelihood(data, padded)[:count]
