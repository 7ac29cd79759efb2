"""Validate the observations and the single numbers that a user gives for a model."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from conjucheck.base.arrays import Floats, read_only
from conjucheck.base.errors import InputError
from conjucheck.base.labels import Labels, numbered
from conjucheck.base.limits import MAX_DATA, MAX_SCALE
from conjucheck.inputs import indexes, labelled
from conjucheck.inputs.arguments import is_number, mistaken_for_number, shown, types_in
from conjucheck.inputs.indexes import DefaultIndex, Indexed, as_pandas, in_one_order, is_indexed
from conjucheck.inputs.labelled import checked_labels, index_labels, read_for, refuse_first

_DIGITS = re.compile(r"\d+")
_YEAR_DIGITS = 4


def number(
    value: object, name: str, least: float = 1 / MAX_SCALE, most: float = MAX_SCALE
) -> float:
    """Return one number within limits."""
    value = value.flat[0] if isinstance(value, np.ndarray) and value.size == 1 else value
    if words := mistaken_for_number(type(value)):
        raise InputError(f"{name} is {shown(value)}, which is {words}.")
    if not (is_number(value) and least <= value <= most):
        raise InputError(f"{name} is {shown(value)}. Give a number from {least:g} to {most:g}.")
    return float(value)


def for_each(
    given: object,
    labels: Labels,
    noun: str,
    entry: str,
    least: float = -MAX_SCALE,
    most: float = MAX_SCALE,
) -> Floats:
    """Return a value for each label, from one number for all, a sequence or a mapping."""
    found = read_for(labelled.repeated(given, len(labels)), labels, noun, entry)
    advice = f"which is out of range. Give a number from {least:g} to {most:g}"
    refuse_first((found < least) | (found > most), found, labels, noun, advice)
    return read_only(found)


def table(given: object, name: str, most_columns: int) -> tuple[Labels, Floats]:
    """Return the columns' labels and the values of a table. A vector is a single column.

    Truth values stand for 0 and 1, as ``pandas.get_dummies`` means them.
    """
    title = getattr(given, "name", None)
    given = as_pandas(given)
    own: Labels | None
    if hasattr(given, "columns") or isinstance(given, Mapping):
        own, values = _from_columns(given, name)
    else:
        own = (title,) if isinstance(title, str) else None
        values = _from_rows(given, name)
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
        place = f"row {row + 1}"
        if len(labels) > 1:
            place += f", column {labels[column]!r}"
        if np.isnan(values[row, column]):
            raise InputError(f"{name} has a missing value in {place}. Leave that row out.")
        raise InputError(
            f"{name} has {shown(values[row, column])} in {place}, and the limit is {MAX_SCALE:g}."
        )
    values.flags.writeable = False
    return labels, values


def by_column(labels: Iterable[object], rows: ArrayLike) -> dict[str, Floats]:
    """Return a stored table as `table` takes it."""
    return dict(zip(checked_labels(labels), np.asarray(rows).T, strict=True))


def observations(given: object, name: str) -> Floats:
    """Return a vector of observations, from a sequence or a single column."""
    return table(given, name, most_columns=1)[1][:, 0]


def predictors_and_response(
    X: object, y: object, most_columns: int
) -> tuple[Labels, Floats, Floats]:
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


def positive_definite(given: object, labels: Labels, name: str) -> Floats:
    """Return a matrix from a matrix, from its diagonal, or from one number for the diagonal."""
    given = as_pandas(given)
    try:
        is_matrix = np.asarray(given).ndim == 2
    except ValueError:
        is_matrix = True
    if not is_matrix:
        return np.diag(for_each(given, labels, name, "column", least=MAX_SCALE**-1))
    own, matrix = table(given, f"The {name}", len(labels))
    if matrix.shape != (len(labels),) * 2:
        raise InputError(f"The {name} has the shape {matrix.shape}. Give {(len(labels),) * 2}.")
    if hasattr(given, "columns"):
        places = np.arange(len(own), dtype=float)
        order = [
            labelled.aligned(each, places, labels, name, "column").astype(int)
            for each in _axes(index_labels(given.index) if is_indexed(given) else own, own)
        ]
        matrix = matrix[np.ix_(*order)]
    sizes = np.sqrt(np.abs(np.diag(matrix)))
    if np.any(np.abs(matrix - matrix.T) > 1e-8 * np.outer(sizes, sizes)):
        raise InputError(f"The {name} is not symmetric. Give a symmetric matrix.")
    matrix = (matrix + matrix.T) / 2
    try:
        np.linalg.cholesky(matrix)
    except np.linalg.LinAlgError:
        raise InputError(f"The {name} is not positive definite. Give one that is.") from None
    return matrix


def require_order_of_time(counts: object, labels: Labels) -> None:
    """Refuse times that do not rise. They are not sorted, since ages and hours may well fall."""
    counts = as_pandas(counts)
    if not (is_indexed(counts) or isinstance(counts, Mapping)):
        return
    for at, (earlier, later) in enumerate(pairwise(_times(list(counts.keys()), labels))):
        if later < earlier:
            raise InputError(
                f"The times are out of order: {labels[at]!r} stands before {labels[at + 1]!r}. "
                "Sort the counts by time, as with .sort_index(), or give them as a list if this "
                "is the order that you mean."
            )


def first_gap(labels: Labels) -> tuple[str, str] | None:
    """Return the first two whole-numbered times that are further apart than some others."""
    if not all(label.isdecimal() for label in labels):
        return None
    steps = {pair: abs(int(pair[1]) - int(pair[0])) for pair in pairwise(labels)}
    least = min(steps.values())
    return next((pair for pair, step in steps.items() if step > least), None)


def _from_columns(given: Indexed, name: str) -> tuple[Labels, Floats]:
    """Return the labels of a DataFrame or a mapping, and a copy of its values."""
    is_frame = not isinstance(given, Mapping)
    keys = list(given.columns if is_frame else given)
    labels: Labels
    if is_frame and keys == list(range(len(keys))):
        labels = DefaultIndex(numbered(len(keys)))
    else:
        labels = index_labels(given.columns) if is_indexed(given) else checked_labels(keys)
    parts = in_one_order([given[key] for key in keys], f"The columns of {name}")
    columns = [
        _floats(part, f"The column {str(key)!r} of {name}")
        for key, part in zip(keys, parts, strict=True)
    ]
    shapes = {column.shape for column in columns}
    if len(shapes) != 1 or columns[0].ndim != 1:
        raise InputError(
            f"The columns of {name} have the shapes {sorted(shapes)}. Give one or more lists "
            "of the same length."
        )
    return labels, np.column_stack(columns)


def _from_rows(given: object, name: str) -> Floats:
    """Return a copy of an array's or a list's values, in which a vector is a single column."""
    if isinstance(given, list | tuple):
        rows = (as_pandas(row) for row in given if hasattr(row, "to_numpy"))
        if any(is_indexed(row) and not indexes.is_default(row.index) for row in rows):
            raise InputError(
                f"{name} is a list of labelled rows. Join them in a DataFrame, so that their "
                "labels are matched."
            )
    values = _floats(given, name, copy=True)
    return values[:, None] if values.ndim == 1 else values


def _axes(rows: Labels, columns: Labels) -> tuple[Labels, Labels]:
    """Return the labels of a square matrix. If only one axis was named, it names the other too."""
    if set(indexes.as_in_pandas(rows)) == set(indexes.as_in_pandas(columns)):
        return rows, columns
    if isinstance(rows, DefaultIndex):
        return columns, columns
    return rows, rows if isinstance(columns, DefaultIndex) else columns


def _floats(given: Indexed, name: str, copy: bool = False) -> Floats:
    """Return numbers as floats. Without `copy`, they may share memory with what was given."""
    words = ""
    try:
        values = given if np.ma.isMaskedArray(given) else np.asarray(given)
        kinds = types_in(values) - {bool, np.bool_}
        words = max(map(mistaken_for_number, kinds), default="")
        is_text = any(issubclass(kind, str | bytes) for kind in kinds)
        if not (words or is_text or hasattr(given, "cat")):
            if hasattr(given, "isna") and given.dtype.kind in "fiub":  # pandas has its own NA
                return given.to_numpy(dtype=float, na_value=np.nan, copy=copy)
            if values.dtype.kind in "fiubO":
                return np.ma.filled(values.astype(float, copy=copy), np.nan)
    except (TypeError, ValueError, OverflowError):
        pass
    if words:
        raise InputError(f"{name} holds a value that is {words}.")
    raise InputError(
        f"{name} does not hold numbers in rows of one length. Give numbers only, and code "
        "categories as columns of 0 and 1."
    )


def _times(keys: list[Any], labels: Labels) -> Sequence[Any]:
    """Return something to compare for each label, or nothing if the labels tell no order."""
    if not any(isinstance(key, str | tuple) for key in keys):
        with suppress(TypeError):
            sorted(keys)
            return keys
    with suppress(ValueError):
        return [float(label) for label in labels]
    if len({_DIGITS.sub("0", label) for label in labels}) > 1:
        return []
    numbers = [_DIGITS.findall(label) for label in labels]
    # "week 9" and "2001-03" can be read in only one way, unlike "01/03/2001".
    if all(len(each) == 1 or (each and len(each[0]) == _YEAR_DIGITS) for each in numbers):
        return [list(map(int, each)) for each in numbers]
    return []
