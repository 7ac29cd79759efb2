"""Read one number for each category from a sequence, a mapping or a pandas Series."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from conjucheck.base.arrays import Floats
from conjucheck.base.errors import InputError, listing
from conjucheck.base.labels import Labels, numbered, positions
from conjucheck.base.limits import MAX_CATEGORIES
from conjucheck.inputs.arguments import is_number, mistaken_for_number, shown
from conjucheck.inputs.indexes import (
    BY_POSITION,
    DefaultIndex,
    IntegerIndex,
    PandasIndex,
    as_pandas,
    comparable,
    is_default,
    is_indexed,
)

_NO_SEQUENCES = str, bytes, set, frozenset
# Entries as the user gave them, which may be anything.
type _Values = list[object] | np.ndarray


def read_labelled(
    given: object, noun: str, most: float = MAX_CATEGORIES, entry: str = "category"
) -> tuple[Labels | None, Floats]:
    """Return the labels, if any, and the finite numbers.

    In messages, ``noun`` names one of the numbers, and ``entry`` the thing that it is about.
    """
    keys, values = _keys_and_values(as_pandas(given), noun, entry)
    if len(values) > most:
        raise InputError(
            f"There are {len(values):,} {_plural(entry)}, and the limit is {most:,}. "
            "Merge some of them."
        )
    labels = None
    if keys is not None:
        labels = checked_labels(keys) if isinstance(keys, list) else index_labels(keys)
    refuse = partial(refuse_first, values=values, labels=labels, noun=noun, entry=entry)
    numbers = _as_floats(values, refuse)
    refuse(np.isnan(numbers), values=numbers, advice="which is missing. Give a number")
    refuse(np.isinf(numbers), values=numbers, advice="which is too large. Give a finite one")
    return labels, numbers


def read_for(given: object, labels: Labels, noun: str, entry: str = "category") -> Floats:
    """Return a finite number for each of the labels, in their order."""
    own, values = read_labelled(given, noun, entry=entry)
    return aligned(own, values, labels, noun, entry)


def checked_labels(given: Iterable[object]) -> Labels:
    """Turn labels into text, and refuse blank or repeated ones."""
    if isinstance(given, IntegerIndex):
        return given
    if isinstance(given, _NO_SEQUENCES) or not isinstance(given, Iterable):
        raise InputError(f"The labels are {shown(given)}. Give a list, one for each category.")
    keys = list(given)
    for position, key in enumerate(keys, start=1):
        if _is_missing(key) or not str(key).strip():
            raise InputError(f"Label {position} is blank ({shown(key)}). Name every category.")
    labels = tuple(map(str, keys))
    if len(set(labels)) < len(labels):
        twice = [label for label, times in Counter(labels).items() if times > 1]
        raise InputError(
            f"Labels are repeated: {listing(twice)}. Rename them, or merge them into one."
        )
    return labels


def index_labels(index: PandasIndex) -> Labels:
    """Return the labels of a pandas index, marked so that they can be matched with another's."""
    if is_default(index):
        return DefaultIndex(numbered(len(index)))
    labels = checked_labels(index)
    return IntegerIndex(labels) if index.dtype.kind in "iu" else labels


def repeated(given: object, count: int) -> object:
    """Return a single value so many times, and anything else as it is."""
    given = as_pandas(given)
    if isinstance(given, np.ndarray) and not given.ndim:
        given = given[()]
    return [given] * count if is_number(given) or mistaken_for_number(type(given)) else given


def aligned(
    own: Labels | None, values: Floats, labels: Labels, noun: str, entry: str = "category"
) -> Floats:
    """Order values as ``labels``: by their own labels if they have any, otherwise as they are."""
    has_default = isinstance(own, DefaultIndex) or isinstance(labels, DefaultIndex)
    own, labels = comparable(own, labels)
    if own is None:
        if len(values) != len(labels):
            raise InputError(
                f"There are {len(values):,} {noun}s for {len(labels):,} {_plural(entry)} "
                f"({listing(labels)}). Give one for each {entry}."
            )
        return values
    found = positions(labels, own, [str])
    known = set(labels)
    faults = []
    if missing := [label for label in labels if label not in found]:
        faults.append(f"there is no {noun} for {listing(missing)}")
    if unknown := [label for label in own if label not in known]:
        faults.append(f"there is no {entry} {listing(unknown)}")
    if faults:
        remedy = f"Give one {noun} for each of {listing(labels)}."
        if has_default:
            remedy = f"The default index of pandas counts as labels. {BY_POSITION}"
        raise InputError(f"The labels do not match: {', and '.join(faults)}. {remedy}")
    return values[[found[label] for label in labels]]


def refuse_first(
    wrong: ArrayLike,
    values: _Values,
    labels: Labels | None,
    noun: str,
    advice: str,
    entry: str = "category",
) -> None:
    """Raise an error that names the first wrong value and its category, if there is one."""
    if np.any(wrong):
        position = int(np.argmax(wrong))
        category = f"{entry} {position + 1}" if labels is None else repr(labels[position])
        raise InputError(f"The {noun} for {category} is {shown(values[position])}, {advice}.")


def _plural(entry: str) -> str:
    return f"{entry[:-1]}ies" if entry.endswith("y") else f"{entry}s"


def _keys_and_values(
    given: object, noun: str, entry: str
) -> tuple[list[object] | PandasIndex | None, _Values]:
    remedy = f"Give a list of numbers, one for each {entry}, or a mapping from label to number."
    if isinstance(given, Mapping):
        return list(given), list(given.values())
    ndim = getattr(given, "ndim", 1)
    if ndim > 1 and hasattr(given, "shape"):
        raise InputError(f"The {noun}s are a table of shape {given.shape}. {remedy}")
    if is_indexed(given):
        return given.index, given.to_numpy()
    if not ndim or not isinstance(given, Iterable) or isinstance(given, _NO_SEQUENCES):
        raise InputError(f"The {noun}s are {shown(given)}. {remedy}")
    if isinstance(given, np.ma.MaskedArray) and given.dtype.kind not in "mM":
        return None, given.tolist()
    return None, np.asarray(given) if hasattr(given, "__array__") else list(given)


def _as_floats(values: _Values, refuse: Callable[..., None]) -> Floats:
    if isinstance(values, np.ndarray) and values.dtype.kind in "iuf":
        return values.astype(np.float64)
    if not set(map(type, values)) <= {int, float}:
        missing = [_is_missing(value) for value in values]
        refuse(missing, advice="which is missing. Give a number")
        text = [isinstance(value, str) for value in values]
        refuse(text, advice="which is text. Give a number, without quotes")
        for kind in dict.fromkeys(map(type, values)):
            if words := mistaken_for_number(kind):
                refuse([type(value) is kind for value in values], advice=f"which is {words}")
        other = [not (is_number(value) or isinstance(value, Decimal)) for value in values]
        refuse(other, advice="which is not a number. Give a number")
    try:
        return np.array(values, dtype=np.float64)
    except OverflowError:
        exact = np.array(values, dtype=object)
        return np.where(abs(exact) < 1e308, exact, math.inf).astype(np.float64)


def _is_missing(value: object) -> bool:
    is_nan = isinstance(value, float | np.floating) and math.isnan(value)
    return value is None or is_nan or type(value).__name__ in ("NAType", "NaTType")
