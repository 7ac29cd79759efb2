"""Validate the observations and the single numbers that a user gives for a model."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from conjucheck.base.array_types import read_only
from conjucheck.base.arrays import Floats
from conjucheck.base.errors import InputError
from conjucheck.base.labels import Labels, numbered
from conjucheck.base.limits import MAX_DATA, MAX_SCALE
from conjucheck.inputs.arguments import is_number, mistaken_for_number, shown, types_in
from conjucheck.inputs.indexed import (
    DefaultIndex,
    as_in_pandas,
    as_pandas,
    in_one_order,
    is_default,
)
from conjucheck.inputs.indexes import is_indexed
from conjucheck.inputs.labelled import (
    aligned,
    checked_labels,
    index_labels,
    read_labelled,
    refuse_first,
    repeated,
)


def number(value: Any, name: str, least: float = 1 / MAX_SCALE, most: float = MAX_SCALE) -> float:
    """Return one number within limits."""
    value = value.flat[0] if isinstance(value, np.ndarray) and value.size == 1 else value
    if words := mistaken_for_number(type(value)):
        raise InputError(f"{name} is {shown(value)}, which is {words}.")
    if not (is_number(value) and least <= value <= most):
        raise InputError(f"{name} is {shown(value)}. Give a number from {least:g} to {most:g}.")
    return float(value)


def for_each(
    given: Any,
    labels: Labels,
    noun: str,
    entry: str,
    least: float = -MAX_SCALE,
    most: float = MAX_SCALE,
) -> Floats:
    """Return a value for each label, from one number for all, a sequence or a mapping."""
    listed = repeated(given, len(labels))
    found = aligned(*read_labelled(listed, noun, entry=entry), labels, noun, entry)
    advice = f"which is out of range. Give a number from {least:g} to {most:g}"
    refuse_first((found < least) | (found > most), found, labels, noun, advice)
    return read_only(found)


def table(given: Any, name: str, most_columns: int) -> tuple[Labels, Floats]:
    """Return the columns' labels and the values of a table. A vector is a single column.

    Truth values stand for 0 and 1, as ``pandas.get_dummies`` means them.
    """
    title, given = getattr(given, "name", None), as_pandas(given)
    if hasattr(given, "columns") or isinstance(given, Mapping):
        keys = list(given.columns if hasattr(given, "columns") else given)
        own: Labels | None = _column_labels(given, keys)
        parts = in_one_order([given[key] for key in keys], f"The columns of {name}")
        columns = [
            _floats(part, f"The column {str(key)!r} of {name}")
            for key, part in zip(keys, parts, strict=True)
        ]
        if len(shapes := {column.shape for column in columns}) != 1 or columns[0].ndim != 1:
            raise InputError(
                f"The columns of {name} have the shapes {sorted(shapes)}. Give one or more lists "
                "of the same length."
            )
        values = np.column_stack(columns)
    else:
        if isinstance(given, list | tuple) and any(map(_has_labels, given)):
            raise InputError(
                f"{name} is a list of labelled rows. Join them in a DataFrame, so that their "
                "labels are matched."
            )
        values = np.array(_floats(given, name))
        values = values[:, None] if values.ndim == 1 else values
        own = (title,) if isinstance(title, str) else None
    if values.ndim != 2 or not values.size:
        raise InputError(f"{name} has the shape {values.shape}. Give a row for each observation.")
    if values.shape[1] > most_columns or values.size > MAX_DATA:
        raise InputError(
            f"{name} has {len(values):,} rows and {values.shape[1]:,} columns. The limits are "
            f"{most_columns:,} for the columns, and {MAX_DATA:,} values."
        )
    labels = own if own and len(own) == values.shape[1] else numbered(values.shape[1])
    if not max(values.max(), -values.min()) <= MAX_SCALE:
        row, column = np.argwhere(~(np.abs(values) <= MAX_SCALE))[0]
        place = f"row {row + 1}" + f", column {labels[column]!r}" * (len(labels) > 1)
        if np.isnan(values[row, column]):
            raise InputError(f"{name} has a missing value in {place}. Leave that row out.")
        raise InputError(
            f"{name} has {shown(values[row, column])} in {place}, and the limit is {MAX_SCALE:g}."
        )
    values.flags.writeable = False
    return labels, values


def _has_labels(row: Any) -> bool:
    row = as_pandas(row)
    return is_indexed(row) and not is_default(row.index)


def _column_labels(given: Any, keys: list[Any]) -> Labels:
    if isinstance(given, Mapping):
        return checked_labels(keys)
    if keys == list(range(len(keys))):
        return DefaultIndex(numbered(len(keys)))
    return index_labels(given.columns) if is_indexed(given) else checked_labels(keys)


def by_column(labels: Iterable[object], rows: Any) -> dict[str, Floats]:
    """Return a stored table as `table` takes it."""
    return dict(zip(checked_labels(labels), np.asarray(rows).T, strict=True))


def observations(given: Any, name: str) -> Floats:
    """Return a vector of observations, from a sequence or a single column."""
    return table(given, name, most_columns=1)[1][:, 0]


def predictors_and_response(X: Any, y: Any, most_columns: int) -> tuple[Labels, Floats, Floats]:
    """Return the labels and the values of X, and y with its rows matched to those of X."""
    names = "X and y"
    if isinstance(X, Mapping):
        *columns, y = in_one_order([*X.values(), y], names)
        X = dict(zip(X, columns, strict=True))
    else:
        _, y = in_one_order([X, y], names)
    labels, predictors = table(X, "X", most_columns)
    response = observations(y, "y")
    if len(predictors) != len(response):
        raise InputError(
            f"{names} differ in length: they have {len(predictors):,} and {len(response):,} rows. "
            "Give one row of each for every observation."
        )
    return labels, predictors, response


def positive_definite(given: Any, labels: Labels, name: str) -> Floats:
    """Return a matrix from a matrix, from its diagonal, or from one number for the diagonal."""
    given = as_pandas(given)
    try:
        is_matrix = np.ndim(given) == 2
    except ValueError:
        is_matrix = True
    if not is_matrix:
        return np.diag(for_each(given, labels, name, "column", least=MAX_SCALE**-1))
    own, matrix = table(given, f"The {name}", len(labels))
    if matrix.shape != (len(labels),) * 2:
        raise InputError(f"The {name} has the shape {matrix.shape}. Give {(len(labels),) * 2}.")
    if hasattr(given, "columns"):
        order = [
            aligned(each, np.arange(len(own), dtype=float), labels, name, "column").astype(int)
            for each in _axes(index_labels(given.index) if is_indexed(given) else own, own)
        ]
        matrix = matrix[np.ix_(*order)]
    sizes = np.sqrt(np.abs(np.diag(matrix)))
    if np.any(np.abs(matrix - matrix.T) > 1e-8 * np.outer(sizes, sizes)):
        raise InputError(f"The {name} is not symmetric. Give a symmetric matrix.")
    try:
        np.linalg.cholesky(matrix := (matrix + matrix.T) / 2)
    except np.linalg.LinAlgError:
        raise InputError(f"The {name} is not positive definite. Give one that is.") from None
    return matrix


def _axes(rows: Labels, columns: Labels) -> tuple[Labels, Labels]:
    """Return the labels of a square matrix. If only one axis was named, it names the other too."""
    if set(as_in_pandas(rows)) == set(as_in_pandas(columns)):
        return rows, columns
    if isinstance(rows, DefaultIndex):
        return columns, columns
    return rows, rows if isinstance(columns, DefaultIndex) else columns


def _floats(given: Any, name: str) -> Floats:
    """Return numbers as floats, which may share their memory with what was given."""
    words = ""
    try:
        kinds = types_in(given) - {bool, np.bool_}
        words = max(map(mistaken_for_number, kinds), default="")
        is_text = any(issubclass(kind, str | bytes) for kind in kinds)
        if not (words or is_text or hasattr(given, "cat")):
            if hasattr(given, "isna") and given.dtype.kind in "fiub":  # pandas has its own NA
                return given.to_numpy(dtype=float, na_value=np.nan)
            values = np.ma.asanyarray(given) if np.ma.isMaskedArray(given) else np.asarray(given)
            if values.dtype.kind in "fiubO":
                return np.ma.filled(values.astype(float, copy=False), np.nan)
    except (TypeError, ValueError, OverflowError):
        pass
    if words:
        raise InputError(f"{name} holds a value that is {words}.")
    raise InputError(
        f"{name} does not hold numbers in rows of one length. Give numbers only, and code "
        "categories as columns of 0 and 1."
    )
