"""Labels and numbers as short text."""

import math


def printable(text: str) -> str:
    """Spell out control characters, so that a label cannot steer the terminal."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def short(label: str, most: int = 20) -> str:
    """Cut a long label in the middle: labels often differ only at one end."""
    label, half = printable(label), (most - 1) // 2
    return label if len(label) <= most else f"{label[:half]}…{label[-half:]}"


def figure(value: float | None, unit: float = math.nan, digits: int = 4) -> str:
    """Format a number down to the first digit of `unit`, or else to so many `digits`."""
    if value is None or math.isnan(value):
        return "-"
    if not value or math.isinf(value):
        return f"{value:g}"
    if 0 < unit < math.inf:
        needed = math.floor(math.log10(abs(value))) - math.floor(math.log10(unit)) + 1
        digits = min(max(needed, 3), 15)
    if 10**digits <= abs(value) + 0.5 < 1e7:
        return f"{value:,.0f}"
    if 1e-3 <= abs(value) < 1e7:
        return f"{value:#.{digits}g}".rstrip(".")
    return f"{value:.{digits - 1}e}"


def signed(error: float) -> str:
    """Format an error in standard errors."""
    if not math.isfinite(error):
        return "-"
    return f"{error:+z.1f}" if abs(error) < 1e5 else f"{error:+.1e}"


def rounded_up(bound: float) -> str:
    """Round a bound up to two digits: rounding down would claim too much."""
    if not 0 < bound < math.inf:
        return f"{bound:g}"
    unit = 10.0 ** (math.floor(math.log10(bound)) - 1)
    return f"{math.ceil(bound / unit) * unit:g}"


def percent(probability: float) -> str:
    """Format a probability that the user chose."""
    return f"{100 * probability:g}%"
