"""Labels and numbers as short text."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from numbers import Integral
from os.path import commonprefix

import numpy as np

from conjucheck.base.vocabulary import spoken

# Leaves room for the figures in a terminal of 80 columns.
LABEL_WIDTH = 24


def printable(text: str) -> str:
    """Spell out control characters, so that a label cannot steer the terminal."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def short(label: str, most: int = 20) -> str:
    """Cut a long label in the middle: labels often differ only at one end."""
    label = printable(label)
    half = (most - 1) // 2
    return label if len(label) <= most else f"{label[:half]}…{label[-half:]}"


def short_labels(labels: Iterable[str], most: int = 20) -> dict[str, str]:
    """Shorten labels that are shown together, so that no two become the same.

    Examples
    --------
    >>> labels = ["I would choose tea every day", "I would choose coffee every day"]
    >>> list(short_labels(labels).values())
    ['I wo…tea every day', 'I wo…coffee every d…']
    """
    texts = {label: short(label, most) for label in labels}
    for _ in range(2):  # once more, for those that go on alike after the first difference
        for group in _alike(texts):
            shared = commonprefix([printable(label) for label in group])  # noqa: RUF071 - no paths
            # Show the word in which they part, or as much of it as leaves room for the rest.
            start = max(shared.rfind(" ") + 1, len(shared) - most // 3)
            for label in group:
                text = printable(label)
                if len(text) > most and start > most // 5:
                    text = f"{text[: most // 5]}…{text[start:]}"
                texts[label] = text if len(text) <= most else f"{text[: most - 1]}…"
    while groups := _alike(texts):
        for place, label in enumerate((label for group in groups for label in group), start=1):
            texts[label] = f"{texts[label][: most - len(f' #{place}')]} #{place}"
    return texts


def spoken_labels(labels: Sequence[str], most: int) -> list[str]:
    """Return the columns' labels as a sentence has them, each cut to so many characters."""
    names = short_labels(map(spoken, labels), most)
    return [names[spoken(label)] for label in labels]


def _alike(texts: dict[str, str]) -> list[list[str]]:
    groups = defaultdict(list)
    for label, text in texts.items():
        groups[text].append(label)
    return [group for group in groups.values() if len(group) > 1]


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


def fact(value: float) -> str:
    """Format a count, or another figure that the user gave."""
    return f"{value:,}" if isinstance(value, Integral) else f"{value:g}"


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


def verdict_word(verdict: str, silent: bool = False) -> str:
    """Return a verdict as a matrix shows it. A star marks a fail with clean diagnostics."""
    word = verdict.upper() if verdict in ("fail", "error") else verdict
    return f"{word}*" if silent else word


def sentence(text: str) -> str:
    """End a text with one full stop."""
    return text if text.endswith((".", "?")) else f"{text}."


def counted(count: int | np.integer, noun: str) -> str:
    """Return a number with its noun, as in "1 row" and "1,000 rows"."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def percent(probability: float) -> str:
    """Format a probability that the user chose."""
    return f"{100 * probability:g}%"
