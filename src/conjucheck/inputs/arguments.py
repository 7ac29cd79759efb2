"""Validate the numbers and the plain arrays that the exact distributions take."""

from datetime import date, timedelta
from numbers import Integral, Real
from typing import TypeGuard

import numpy as np

from conjucheck.base.arrays import Floats, Seed, Size
from conjucheck.base.errors import InputError
from conjucheck.inputs.indexes import in_one_order

_NO_QUANTITIES: list[tuple[tuple[type, ...], str]] = [
    (
        (timedelta, np.timedelta64),
        "a duration. Choose a unit and divide by it, as in durations / pandas.Timedelta(days=1)",
    ),
    (
        (date, np.datetime64),
        "a date. Choose a start and a unit, as in (dates - start) / pandas.Timedelta(days=1)",
    ),
    ((bool, np.bool_), "not a number but a truth value. If you mean 0 and 1, give those"),
    ((complex, np.complexfloating), "not a number on the real line. Give its real part"),
]


def is_number(value: object) -> TypeGuard[float]:
    """Tell a real number from a bool or a duration, which Python and NumPy also count as one."""
    return isinstance(value, Real) and not isinstance(value, bool | np.timedelta64)


def mistaken_for_number(kind: type) -> str:
    """Say what a type is and what to give instead, if NumPy would turn it into a float."""
    return next((words for kinds, words in _NO_QUANTITIES if issubclass(kind, kinds)), "")


def types_in(given: object) -> set[type]:
    """Return the types of an array's entries, or of a list's before NumPy makes them alike."""
    values = np.asarray(given, dtype=object if isinstance(given, list | tuple) else None)
    if values.dtype.kind != "O":
        return {values.dtype.type}
    # As objects, the durations in a list of arrays would be integers.
    return set(map(type, values.flat)) | {np.asarray(given).dtype.type}


def shown(value: object) -> str:
    """Write a value as its user typed it: 3, not ``np.float64(3.0)``."""
    if isinstance(value, np.timedelta64 | np.datetime64):
        return str(value)
    value = value.item() if isinstance(value, np.generic) else value
    text = repr(value).removesuffix(".0")
    return text if len(text) <= 60 else text[:57] + "..."


def interval_mass(prob: float) -> float:
    """Check the probability of an interval."""
    if is_number(prob) and 0 < prob < 1:
        return float(prob)
    remedy = f"{prob / 100:g} for {prob:g}%" if is_number(prob) and 1 < prob < 100 else "0.95"
    raise InputError(
        f"The probability of an interval must be between 0 and 1, not {shown(prob)}. Use {remedy}."
    )


def real_array(values: object, name: str) -> Floats:
    """Convert to float64, because integer shapes overflow when they are multiplied."""
    words = ""
    try:
        words = max(map(mistaken_for_number, types_in(values)), default="")
        if np.asarray(values).dtype.kind in "iufO" and values is not None and not words:
            return np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError, OverflowError):
        pass
    detail = f" That is {words}." if words else ""
    raise InputError(
        f"{name} must be a number or an array of numbers, not {shown(values)}.{detail}"
    )


def probabilities(p: object) -> Floats:
    """Check the argument of a quantile function."""
    values = real_array(p, "p")
    wrong = values[(values < 0) | (values > 1)]
    if wrong.size:
        raise InputError(
            f"A quantile needs a probability from 0 to 1, not {shown(wrong[0])}. "
            "Write 97.5% as 0.975."
        )
    return values


def beta_shapes(a: object, b: object) -> tuple[Floats, ...]:
    """Check the parameters of a Beta, and broadcast them."""
    a, b = in_one_order([a, b], "The shapes a and b")
    first, second = _positive(a, "The shape a"), _positive(b, "The shape b")
    try:
        return np.broadcast_arrays(first, second)
    except ValueError:
        raise InputError(
            f"The arrays a {first.shape} and b {second.shape} do not broadcast. "
            "Give one b for each a."
        ) from None


def gamma_parameters(shape: object, rate: object) -> tuple[Floats, ...]:
    """Check the parameters of a Gamma, and broadcast them."""
    shape, rate = in_one_order([shape, rate], "The shape and the rate")
    shapes, rates = _positive(shape, "The shape"), _positive(rate, "The rate")
    try:
        return np.broadcast_arrays(shapes, rates)
    except ValueError:
        raise InputError("The shapes and the rates differ in number. Give one of each.") from None


def axes_of(size: Size) -> tuple[int, ...]:
    """Check the number of draws, or their shape."""
    axes = tuple(size) if isinstance(size, tuple | list) else (size,)
    if any(isinstance(n, bool) or not isinstance(n, Integral) or n < 0 for n in axes):
        raise InputError(
            f"The size is {shown(size)}. Give a whole number such as 1000, or a tuple of them."
        )
    return axes


def generator(seed: Seed) -> np.random.Generator:
    """Check a seed, and return its random numbers."""
    try:
        return np.random.default_rng(seed)
    except (TypeError, ValueError):
        raise InputError(f"The seed is {shown(seed)}. Give a whole number, 0 or more.") from None


def _positive(values: object, name: str) -> Floats:
    shapes = real_array(values, name)
    wrong = shapes[~((shapes > 0) & np.isfinite(shapes))]
    if wrong.size:
        raise InputError(f"{name} must be positive and finite, not {shown(wrong[0])}.")
    return shapes
