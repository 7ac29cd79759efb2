"""Let several commands share a group of options, declared once as a dataclass."""

import inspect
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from functools import wraps
from typing import Any


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer each dataclass parameter as its fields, and gather them again for the call."""
    declared = inspect.signature(command).parameters
    groups: dict[str, Any] = {
        name: each.annotation for name, each in declared.items() if is_dataclass(each.annotation)
    }
    flat = [
        parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for name, each in declared.items()
        for parameter in (
            inspect.signature(groups[name]).parameters.values() if name in groups else [each]
        )
    ]

    @wraps(command)
    def gathered(**given: Any) -> None:
        for name, group in groups.items():
            given[name] = group(**{entry.name: given.pop(entry.name) for entry in fields(group)})
        command(**given)

    gathered.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    gathered.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return gathered
