"""A plain function as a `Density`."""

import re
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from conjucheck.base.arrays import Floats, as_numbers
from conjucheck.base.errors import InputError, UnsupportedError
from conjucheck.core.density import Density
from conjucheck.core.variables import unlabelled
from conjucheck.frontends.wrappers import DensityModel

if TYPE_CHECKING:
    from pymc import Model

# What `math.log` and the like say. Much further out than this, any library may refuse its input.
_DOMAIN = re.compile("math domain|expected a|positive (semi)?definite")
_FAR = 20
_BATCH = 32


class FunctionDensity(Density):
    """The coordinates are the values. The solver finds any bounds by itself."""

    language = "Python"
    no_evidence = "the function need not be normalised"

    def __init__(self, model: DensityModel) -> None:
        self._model = model
        self.start = np.atleast_1d(as_numbers(model.start)).copy()
        if self.start.ndim > 1 or not self.start.size or not np.isfinite(self.start).all():
            raise InputError(f"start is {model.start!r:.60}. Give one vector of finite numbers.")
        size = len(self.start)
        self.variables = (unlabelled("x", [size]),)
        self.sizes = (size,)
        self.has_gradient = model.gradient is not None
        self.cost = 10_000 + 10 * size
        self._is_jax = False
        self._try_at_start("log_density", model.log_density, ())
        if model.gradient is not None:
            self._try_at_start("gradient", model.gradient, (size,))
        if self._is_jax:
            self.has_gradient = True
            self.cost = 1000 + 10 * size
        if model.gradient is not None:
            self._require_matching_gradient()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_compiled"}

    @cached_property
    def _compiled(self) -> Callable[[Floats], Floats]:
        """A function that is written in JAX, with its gradient, in double precision."""
        import jax

        from conjucheck.frontends.jax_batches import batched, double_precision, with_gradient

        model = self._model

        def value(x: Any) -> Any:
            return _first(model.log_density(x), ()).reshape(())

        def both(x: Any) -> Any:
            if model.gradient is None:
                return with_gradient(value)(x)
            return jax.numpy.append(value(x), model.gradient(x))

        try:
            with double_precision():
                return batched(both, len(self.start), _BATCH)
        except TypeError as error:
            raise UnsupportedError(
                f"The function uses JAX, but JAX cannot trace it: {str(error).splitlines()[0]} "
                "Write it with jnp.where in place of if, or in NumPy alone."
            ) from error

    def _try_at_start(
        self, name: str, function: Callable[[Any], Any], shape: tuple[int, ...]
    ) -> None:
        try:
            result = _first(function(self.start.copy()), shape)
            found = np.asarray(result)
        except Exception as error:
            raise InputError(
                f"{name} fails at the start: {type(error).__name__}: {error}"
            ) from error
        if found.size != np.prod(shape) or not np.isfinite(as_numbers(found)).all():
            wanted = f"{shape[0]} finite numbers" if shape else "one finite number"
            raise InputError(
                f"{name} gives {found.tolist()!r:.60} at the start, and must give {wanted}."
            )
        self._is_jax |= type(result).__module__.startswith("jax")
        if found.dtype == np.float32 and not self._is_jax:
            raise UnsupportedError(f"{name} gives float32, which has too few digits. Use float64.")

    @np.errstate(all="ignore")
    def _require_matching_gradient(self) -> None:
        """Compare it with differences beside the start, where it need not be 0."""
        rng = np.random.default_rng(0)
        sizes = np.abs(self.start) + 0.1
        point = self.start + 0.01 * sizes * rng.standard_normal(len(sizes))
        direction = sizes * rng.standard_normal(len(sizes))
        logs, gradients = self.with_gradient(point[None])
        steps = 10.0 ** -np.arange(3.0, 9)[:, None]
        rises = self.log_density(point + steps * direction) - self.log_density(
            point - steps * direction
        )
        gaps = np.abs(rises / (2 * steps[:, 0]) - gradients[0] @ direction)
        allowed = 1e-3 * np.abs(gradients[0] * direction).sum() + 1e-8 * np.abs(logs[0])
        if np.isfinite(rises).any() and not np.any(gaps <= allowed):
            raise InputError(
                "gradient is not the gradient of log_density: differences near the start give "
                "another slope. Mend it, or leave it out."
            )

    def _each(self, function: Callable[[Any], Any], x: Floats, shape: tuple[int, ...]) -> Floats:
        found = np.full((len(x), *shape), np.nan)
        with np.errstate(all="ignore"):
            for row, point in enumerate(x.astype(float)):  # a copy, which the function may change
                try:
                    found[row] = np.asarray(_first(function(point), shape)).reshape(shape)
                except Exception as error:
                    self._require_excused(error, x[row])
        return found

    def _require_excused(self, error: Exception, point: Floats) -> None:
        """Take an error as the end of the support, unless it looks like a slip in the function."""
        is_far = np.any(np.abs(point - self.start) > _FAR * (1 + np.abs(self.start)))
        is_of_domain = isinstance(error, ValueError) and (is_far or _DOMAIN.search(str(error)))
        if not (is_of_domain or isinstance(error, ArithmeticError | np.linalg.LinAlgError)):
            raise InputError(
                f"The function fails at {np.array2string(point, precision=4, threshold=8)}: "
                f"{type(error).__name__}: {error}. Outside the support, return minus infinity."
            ) from error

    def log_density(self, x: Floats) -> Floats:
        """Return the log density."""
        if self._is_jax:
            return self.with_gradient(x)[0]
        logs = self._each(self._model.log_density, x, ())
        return np.where(logs < np.inf, logs, -np.inf)

    def with_gradient(self, x: Floats) -> tuple[Floats, Floats]:
        """Return the log density and its gradient, which is not asked for outside the support."""
        if self._is_jax:
            found = self._compiled(x)
            return np.where(found[:, 0] < np.inf, found[:, 0], -np.inf), found[:, 1:]
        logs = self.log_density(x)
        gradients = np.full(x.shape, np.nan)
        if self._model.gradient is not None:
            is_inside = np.isfinite(logs)
            gradients[is_inside] = self._each(self._model.gradient, x[is_inside], x.shape[1:])
        return logs, gradients

    def constrain(self, x: Floats) -> Floats:
        """Return the points."""
        return x.copy()

    def unconstrain(self, columns: Floats) -> Floats:
        """Return the values."""
        return columns.copy()

    def model(self) -> "Model":
        """Return a PyMC model that calls the functions, so that PyMC's samplers can run them."""
        from conjucheck.frontends.pymc.black_box import model_of

        return model_of(self)


def _first(result: Any, shape: tuple[int, ...]) -> Any:
    """Leave out the blobs that emcee lets a log density return beside its value."""
    return result[0] if isinstance(result, tuple) and not shape else result
