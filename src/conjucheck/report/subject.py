"""Which problem a report is about: its priors, its data, and how its answer is known."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from conjucheck.base.labels import numbered
from conjucheck.core.abilities import CLOSED_FORM, QUADRATURE, Setting
from conjucheck.report.names import Names
from conjucheck.report.wording import figure, short

_MOST_LINES = 8
_MOST_VALUES = 10
_MOST_NAMES = 6
_LONGEST_LINE = 240
_BASES = {
    CLOSED_FORM: "The exact posterior has a closed form.",
    QUADRATURE: (
        "Given its scale, the posterior is normal in closed form. The scale is integrated out by "
        "quadrature."
    ),
}


def problem_line(setting: Setting) -> tuple[str, str]:
    """Return all that a terminal says of the problem."""
    return "Problem", f"{setting.title} ({setting.basis})."


def model_entries(setting: Setting) -> list[tuple[str, str]]:
    """Return the problem, its likelihood and its priors."""
    entries = [("Problem", f"{setting.title}. {setting.remark}".rstrip())]
    if setting.likelihood:
        entries.append(("Model", setting.likelihood))
    priors = [short(each, _LONGEST_LINE) for each in setting.priors]
    return [*entries, *_hanging("Priors", priors[:_MOST_LINES], len(priors))]


def data_entries(setting: Setting) -> list[tuple[str, str]]:
    """Return a line for each of the first few arrays of data."""
    data = list(setting.data)
    lines = (
        f"{short(name, 40)}: {_summary(np.asarray(values), setting.labels)}"
        for name, values in data[:_MOST_LINES]
    )
    return list(_hanging("Data", lines, len(data)))


def name_entries(names: Names) -> list[tuple[str, str]]:
    """Say which of the user's names stands for which of those in the model and in the JSON."""
    pairs = [f"{theirs} is {ours}" for ours, theirs in names.key.items()]
    more = len(pairs) - _MOST_NAMES
    rest = f", and likewise for {more:,} more" if more > 0 else ""
    return [("Your names", f"{', '.join(pairs[:_MOST_NAMES])}{rest}.")] if pairs else []


def basis_of(setting: Setting) -> str:
    """Return a sentence on how a family's posterior is known."""
    return _BASES.get(setting.basis, f"The exact answer is the {setting.basis}.")


def _hanging(heading: str, lines: Iterable[str], count: int) -> Iterator[tuple[str, str]]:
    for place, line in enumerate(lines):
        yield "" if place else heading, line
    if count > _MOST_LINES:
        yield "", f"and {count - _MOST_LINES:,} more"


def _summary(values: np.ndarray, labels: Sequence[str]) -> str:
    """List a short vector, and give the size and the range of anything else."""
    size = f"{' x '.join(f'{length:,}' for length in values.shape)} values"
    if values.dtype.kind not in "biuf" or not values.size:
        return size if values.ndim else "one value"
    if values.ndim <= 1 and values.size <= _MOST_VALUES:
        figures = [_number(each) for each in values.ravel().tolist()]
        if len(labels) == len(figures) and tuple(labels) != numbered(len(labels)):
            figures = [f"{short(own)} = {each}" for own, each in zip(labels, figures, strict=True)]
        return ", ".join(figures)
    finite = values[np.isfinite(values)]
    if len(finite) < values.size:
        size += f", {values.size - len(finite):,} of them missing or infinite"
    if not len(finite):
        return size
    low = _number(finite.min().item())
    high = _number(finite.max().item())
    if finite.min() == finite.max() and len(finite) == values.size:
        return f"{size}, all {low}"
    # The columns of a table may have nothing in common to average.
    mean = f", with a mean of {figure(finite.mean(dtype=float))}" if values.ndim == 1 else ""
    return f"{size}, from {low} to {high}{mean}"


def _number(value: float) -> str:
    is_whole = abs(value) < 1e16 and value == int(value)
    return str(int(value)) if is_whole else f"{value:.10g}"
