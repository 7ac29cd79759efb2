"""Stan CSV: one chain, under comments that say how it was made."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import ceil
from pathlib import Path

from conjucheck.draws import Draws
from conjucheck.errors import InputError
from conjucheck.readers.draw_layout import find_layout
from conjucheck.readers.draw_table import DrawTable
from conjucheck.readers.files import ending, ends_mid_line
from conjucheck.readers.selection import Selection

_SETTING = re.compile(r'"?#\s*(\w+)\s*=\s*(\w+)')
_APPROXIMATIONS = ("variational", "pathfinder", "laplace")
_WITHOUT_DRAWS = ("optimize", "optim", "diagnose", "log_prob")


def stan_settings(head: Sequence[str]) -> dict[str, str]:
    """Return the settings that head a Stan CSV file, and none for any other file."""
    settings = {match[1]: match[2] for match in map(_SETTING.match, head) if match}
    return settings if settings.keys() & {"stan_version_major", "num_samples"} else {}


def read_stan(
    path: Path, head: Sequence[str], settings: Mapping[str, str], wanted: Selection
) -> Draws:
    """Read the draws after warm-up, and refuse a run that did not finish."""
    method = settings.get("method", "sample")
    if method in _WITHOUT_DRAWS:
        raise InputError(f"Stan's method {method!r} makes no draws. Run the method 'sample'.")
    has_footer = b"Elapsed" in ending(path)
    if ends_mid_line(path) and not has_footer:
        raise InputError("The file stops within a line: it is cut off, or Stan was interrupted.")
    layout = replace(find_layout(head), has_comments=True)
    names = set(layout.names)
    if any({f"p_{name}", f"g_{name}"} <= names for name in names):
        raise InputError(
            "This is Stan's diagnostic file, whose values are unconstrained. Give the output file."
        )
    table = DrawTable(path, head, layout, wanted)
    if method in _APPROXIMATIONS:
        return _approximation(table, method, settings)
    kept, warmup = _announced_rows(settings, len(table))
    # A model without parameters skips the warm-up that its settings announce.
    if has_footer and len(table) == kept:
        warmup = 0
    _refuse_other_length(len(table), warmup + kept)
    if not kept:
        raise InputError("There are no draws after warm-up. Set num_samples above 0.")
    notes = (f"{warmup:,} warm-up draws were dropped from each chain.",) if warmup else ()
    return table.draws(warmup, notes)


def _approximation(table: DrawTable, method: str, settings: Mapping[str, str]) -> Draws:
    note = f"These draws are from Stan's {method} approximation, not from MCMC."
    if method != "variational":
        return table.draws(notes=(note,))
    _refuse_other_length(len(table), 1 + _whole(settings, "output_samples", len(table) - 1))
    return table.draws(1, (note, "The first row, the approximation's mean, was dropped."))


def _announced_rows(settings: Mapping[str, str], rows: int) -> tuple[int, int]:
    """Return the rows of draws and of warm-up to expect. Each phase is thinned from its start."""
    if "warmup" in settings and "iter" in settings:  # RStan counts warm-up within iter
        warmup = _whole(settings, "warmup", 0)
        samples = _whole(settings, "iter", 0) - warmup
    elif "num_samples" in settings:
        warmup, samples = _whole(settings, "num_warmup", 0), _whole(settings, "num_samples", 0)
    else:
        return rows, 0
    saved = settings.get("save_warmup", "").casefold() in ("1", "true")
    if not saved or settings.get("algorithm") == "fixed_param":
        warmup = 0
    thin = max(1, _whole(settings, "thin", 1))
    return ceil(samples / thin), ceil(warmup / thin)


def _whole(settings: Mapping[str, str], name: str, default: int) -> int:
    value = settings.get(name, str(default))
    if not re.fullmatch(r"\d{1,15}", value):
        raise InputError(f"The setting {name} = {value} is not a whole number.")
    return int(value)


def _refuse_other_length(rows: int, announced: int) -> None:
    if rows != announced:
        cause = (
            "It is cut off, or Stan was interrupted."
            if rows < announced
            else "Give each chain in a file of its own."
        )
        raise InputError(
            f"The file has {rows:,} rows of draws, but its settings announce {announced:,}. {cause}"
        )
