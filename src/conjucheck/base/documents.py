"""Records as strict JSON documents."""

import base64
import binascii
import hashlib
import json
import math
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from conjucheck.base.arrays import blocks
from conjucheck.base.errors import InputError, listing

SCHEMA = 1
# Beyond this many numbers nobody reads a list, and writing one takes twenty times as long.
_MOST_LISTED = 100_000
# A result holds a digest in place of an array with more numbers than this.
_MOST_IN_RESULT = 10_000
# Up to here, every integer is a float too.
_LARGEST_WHOLE = 2**53

_NESTED = Mapping, list, tuple, np.ndarray

type Document = dict[str, Any]


def document(**entries: object) -> Document:
    """Return the entries as plain data under the schema number."""
    return plain({"schema": SCHEMA, **entries})


def plain(value: object) -> Any:
    """Turn records and arrays into what strict JSON holds; NaN and infinities become None."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, str):
        return str(value)
    if value is None or isinstance(value, int):
        return value
    if is_dataclass(value) and not isinstance(value, type):
        return {entry.name: plain(getattr(value, entry.name)) for entry in fields(value)}
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return repr(value)


class Packed(Mapping[str, object]):
    """A large array as its shape and its bytes in base64, which are made only when asked for."""

    def __init__(self, array: np.ndarray) -> None:
        self.array = array

    def __getitem__(self, key: str) -> object:
        if key == "float64":
            return "".join(self.pieces())
        return {"shape": self.array.shape}[key]

    def __iter__(self) -> Iterator[str]:
        return iter(("shape", "float64"))

    def __len__(self) -> int:
        return 2

    def pieces(self) -> Iterator[str]:
        """Yield the base64 text. Three rows at a time need no padding, so the pieces join up."""
        for triples in blocks(math.ceil(len(self.array) / 3), 3 * self.array[0].size):
            rows = self.array[3 * triples.start : 3 * triples.stop]
            yield base64.b64encode(np.ascontiguousarray(rows, "<f8").data).decode()


def packed(values: np.ndarray) -> object:
    """Return a small array as it is, and a large one as its shape and its bytes in base64."""
    return values if values.size <= _MOST_LISTED else Packed(values)


def unpacked(stored: object) -> Any:
    """Undo `packed`."""
    if isinstance(stored, Packed):
        return stored.array
    if not isinstance(stored, dict):
        return stored
    require_known_keys(stored, {"shape": None, "float64": None})
    raw = binascii.a2b_base64(stored["float64"], strict_mode=True)
    return np.frombuffer(raw, "<f8").reshape(stored["shape"])


def abridged(value: object) -> Any:
    """Return plain data with a digest for each large array, in whichever form it was stored."""
    if (numbers := _large_array(value)) is not None:
        digest = hashlib.sha256()
        for rows in blocks(len(numbers), numbers[0].size):
            # Adding 0 turns -0.0 into 0.0, which it equals.
            digest.update((np.ascontiguousarray(numbers[rows], "<f8") + 0.0).data)
        return {"shape": list(numbers.shape), "sha256": digest.hexdigest()}
    if isinstance(value, Mapping):
        return {str(key): abridged(item) for key, item in value.items()}
    if isinstance(value, list | tuple) and any(isinstance(item, _NESTED) for item in value):
        return [abridged(item) for item in value]
    return plain(value)


def _large_array(value: object) -> np.ndarray | None:
    """Return a value as an array if it is many numbers, each of which a float holds exactly."""
    is_packed = isinstance(value, Mapping) and set(value) == {"shape", "float64"}
    if is_packed or isinstance(value, list | tuple | np.ndarray):
        with suppress(ValueError, TypeError):  # ragged or damaged
            numbers = np.asarray(unpacked(value))
            if numbers.size > _MOST_IN_RESULT and numbers.dtype.kind in "iuf":
                limit = math.inf if numbers.dtype.kind == "f" else _LARGEST_WHOLE
                return numbers if -limit < numbers.min() <= numbers.max() < limit else None
    return None


def has_digest(stored: object) -> bool:
    """Tell whether `abridged` left anything out."""
    if isinstance(stored, Mapping):
        return set(stored) == {"shape", "sha256"} or any(map(has_digest, stored.values()))
    return isinstance(stored, list) and any(map(has_digest, stored))


def require_known_keys(stored: object, known: object, place: str = "") -> None:
    """Refuse a key, at any depth, that the document `known` lacks in the same place."""
    if isinstance(stored, Mapping) and isinstance(known, Mapping):
        keys = list(map(str, known))
        # SciPy's default may be spelt out, although it is not written.
        unknown = [key for key in stored if key not in keys and (key, stored[key]) != ("loc", 0)]
        if unknown:
            where = f" in {place.lstrip('.')}" if place else ""
            raise InputError(
                f"The key {unknown[0]!r}{where} is not known. The keys there are "
                f"{listing(keys)}. Correct it, or upgrade conjucheck if a later release wrote it."
            )
        for key, item in stored.items():
            if isinstance(item, dict | list) and key in known:
                require_known_keys(item, known[key], f"{place}.{key}")
    elif isinstance(stored, list) and isinstance(known, list | tuple):
        for at, pair in enumerate(zip(stored, known, strict=False)):
            require_known_keys(*pair, f"{place}[{at}]")


def require_schema(schema: object) -> None:
    """Refuse a schema that this release cannot read."""
    if isinstance(schema, bool) or schema != SCHEMA:
        raise InputError(
            f"It has schema {schema!r}, and this release reads {SCHEMA}. Upgrade conjucheck."
        )


def from_json(text: str) -> Any:
    """Parse JSON, and refuse a repeated key, of which a parser would keep only the last."""
    return json.loads(text, object_pairs_hook=without_repeats)


def without_repeats(pairs: list[tuple[str, Any]]) -> Document:
    """Return the object that has these keys and values, none of them twice."""
    for key, times in Counter(key for key, _ in pairs).items():
        if times > 1:
            raise InputError(f"The key {key!r} is repeated. Give it once.")
    return dict(pairs)


def as_json(entries: Document) -> str:
    """Return a document's text."""
    return json.dumps(entries, indent=2, allow_nan=False)


def json_pieces(entries: Mapping[str, object]) -> Iterator[str]:
    """Yield the text of a file with these entries, never holding that of a large array whole."""
    yield "{"
    for at, (key, value) in enumerate(entries.items()):
        yield f"{',' if at else ''}\n  {json.dumps(key)}: "
        if isinstance(value, Packed):
            yield f'{{"shape": {list(value.array.shape)}, "float64": "'
            yield from value.pieces()
            yield '"}'
        elif isinstance(value, np.ndarray) and value.size > _MOST_LISTED:
            yield from _listed(value)
        else:
            yield as_json(plain(value)).replace("\n", "\n  ")
    yield "\n}\n"


def _listed(array: np.ndarray) -> Iterator[str]:
    import msgspec  # it writes floats ten times as fast as the standard library

    for rows in blocks(len(array), array[0].size):
        yield ",\n" if rows.start else "["
        yield msgspec.json.encode(array[rows].tolist())[1:-1].decode()
    yield "]"
