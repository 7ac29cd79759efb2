"""Pickle a call so that another process can make it."""

import io
import sys
from collections.abc import Callable
from functools import cache
from types import FunctionType, ModuleType
from typing import Any

import cloudpickle


def pickled(call: Callable[[], object]) -> bytes:
    """Pickle a call, with any function from a notebook, script or test that it refers to."""
    stream = io.BytesIO()
    _Pickler(stream).dump(call)
    return stream.getvalue()


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """cloudpickle sends only the name of whatever is in a loaded module, importable or not."""

    def reducer_override(self, item: object) -> Any:
        home = sys.modules.get(item.__module__) if isinstance(item, FunctionType | type) else item
        if isinstance(home, ModuleType) and home.__name__ in sys.modules and _is_stray(home):
            cloudpickle.register_pickle_by_value(home)
        return super().reducer_override(item)


@cache
def _is_stray(module: ModuleType) -> bool:
    """Tell whether importing the module's name afresh would miss the file that it came from."""
    if module.__name__ == "__mp_main__":  # the script, as a spawned process calls it
        return True
    if not (loaded := module.__spec__) or not loaded.has_location:
        return False
    parts, path = loaded.name.split("."), None
    for depth in range(1, len(parts) + 1):
        specs = (finder.find_spec(".".join(parts[:depth]), path) for finder in sys.meta_path)
        if not (found := next(filter(None, specs), None)):
            return True
        path = found.submodule_search_locations or []
    return found is None or found.origin != loaded.origin
