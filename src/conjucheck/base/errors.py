"""The errors that conjucheck raises on purpose."""

from collections.abc import Iterable
from numbers import Integral


class InputError(ValueError):
    """Bad input. The message names the value and the remedy.

    Examples
    --------
    >>> import conjucheck as cc
    >>> try:
    ...     cc.DirichletMultinomial([3, -1])
    ... except cc.InputError as error:
    ...     print("-1" in str(error))
    True
    """


class SamplerError(RuntimeError):
    """The sampler crashed. The original exception is the ``__cause__``.

    Examples
    --------
    >>> import conjucheck as cc
    >>> try:
    ...     cc.compare(cc.DirichletMultinomial([3, 1]), lambda problem, **settings: 1 / 0)
    ... except cc.SamplerError as error:
    ...     print(repr(error.__cause__))
    ZeroDivisionError('division by zero')
    """


class UnsupportedError(InputError):
    """The problem or the installation lacks what a job needs. A suite skips such a run.

    Your own sampler may raise it for a problem that it cannot run.

    Examples
    --------
    >>> import conjucheck as cc
    >>> try:
    ...     cc.named_problem("coal").dim
    ... except cc.UnsupportedError as error:
    ...     print("no unconstrained view" in str(error))
    True
    """


class ImproperError(UnsupportedError):
    """A model has no posterior, so no other way of solving it should be tried."""


class StructureError(UnsupportedError):
    """A model has no structure that can be solved."""


def listing(items: Iterable[object], most: int = 8) -> str:
    """Quote the first few items for a message, and count the rest."""
    quoted = [repr(item) for item in items]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def whole(name: str, value: object, least: int, most: int) -> int:
    """Return a setting that must be a whole number within limits."""
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral)
        or not least <= int(value) <= most
    ):
        raise InputError(f"{name} is {value!r}. Give a whole number from {least} to {most:,}.")
    return int(value)
