"""Priors as the short statements with which a report begins."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from conjucheck.base.documents import Document

_MOST_LISTED = 10


def numbers(values: ArrayLike) -> str:
    """Return a parameter's values: in full if they are few or all alike, or else their range.

    Examples
    --------
    >>> numbers([2.0, 2.0]), numbers([1, 2.5]), numbers(range(20))
    ('2', '[1, 2.5]', '[20 values from 0 to 19]')
    """
    array = np.asarray(values, dtype=float)
    low = array.min()
    high = array.max()
    if low == high:
        return f"{low:.10g}"
    if array.ndim == 2 and np.array_equal(array, np.diag(array.diagonal())):
        diagonal = array.diagonal()
        return (
            f"diag({numbers(diagonal)})" if np.ptp(diagonal) else f"{diagonal[0]:.10g} * identity"
        )
    if array.size > _MOST_LISTED:
        return f"[{array.size:,} values from {low:g} to {high:g}]"
    return f"[{', '.join(map(_row, array))}]"


def _row(values: np.ndarray) -> str:
    return f"[{', '.join(map(_row, values))}]" if values.ndim else f"{values:.10g}"


def law(name: str, **parameters: ArrayLike) -> str:
    """Return a distribution with its parameters, such as "Gamma(shape 2, rate 1)"."""
    listed = ", ".join(f"{key} {numbers(values)}" for key, values in parameters.items())
    return f"{name}({listed})"


def dirichlet(alpha: ArrayLike) -> str:
    """Return a Dirichlet with its concentrations."""
    shapes = numbers(alpha)
    return f"Dirichlet({shapes[1:-1]})" if shapes[0] == "[" else f"Dirichlet({shapes} for each)"


def scipy_laws(stored: Mapping[str, Document]) -> list[str]:
    """Return a statement for each variable, from SciPy's name and parameters of its prior."""
    return [f"{name} ~ {law(own['name'], **own['parameters'])}" for name, own in stored.items()]
