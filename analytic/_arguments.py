"""Checks of the plain arguments that several classes share."""

from numbers import Real

import numpy as np

from conjucheck.analytic._types import Array
from conjucheck.core.errors import InputError


def is_number(value: object) -> bool:
    """Tell a real number from a bool, which Python also counts as one."""
    return isinstance(value, Real) and not isinstance(value, bool)


def shown(value: object) -> str:
    """Write a value as its user typed it: 3, not ``np.float64(3.0)``."""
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


def real_array(values: object, name: str) -> Array:
    """Convert to float64, because integer shapes overflow when they are multiplied."""
    try:
        if np.asarray(values).dtype.kind in "iufO" and values is not None:
            return np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(f"{name} must be a number or an array of numbers, not {shown(values)}.")


def probabilities(p: object) -> Array:
    """Check the argument of a quantile function."""
    values = real_array(p, "p")
    wrong = values[(values < 0) | (values > 1)]
    if wrong.size:
        raise InputError(
            f"A quantile needs a probability from 0 to 1, not {shown(wrong[0])}. "
            "Write 97.5% as 0.975."
        )
    return values


def positive_shapes(values: object, name: str) -> Array:
    """Check the parameters of a Beta or a Dirichlet."""
    shapes = real_array(values, name)
    wrong = shapes[~((shapes > 0) & np.isfinite(shapes))]
    if wrong.size:
        raise InputError(f"{name} must be positive and finite, not {shown(wrong[0])}.")
    return shapes
