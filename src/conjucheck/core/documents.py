"""Records as strict JSON documents."""

import json
import math
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

SCHEMA = 1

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


def as_json(entries: Document) -> str:
    """Return a document's text."""
    return json.dumps(entries, indent=2, allow_nan=False)
