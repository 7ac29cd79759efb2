"""Stan CSV: one chain, under comments that say how it was made."""

import re
from collections.abc import Mapping, Sequence
from math import ceil

from conjucheck.base.errors import InputError
from conjucheck.core.draws import Draws
from conjucheck.files.draws.delimited import csv_table
from conjucheck.files.tables.text import Text
from conjucheck.inputs.draws.selection import Selection
from conjucheck.inputs.draws.tables import DrawTable

_SETTING = re.compile(r'"?#\s*(\w+)\s*=\s*(\w+)')
_APPROXIMATIONS = ("variational", "pathfinder", "laplace")
_WITHOUT_DRAWS = ("optimize", "optim", "diagnose", "log_prob")
# The first version of Stan that ends generated quantities with the elapsed time.
_TIMED_QUANTITIES = (2, 39)


def stan_settings(head: Sequence[str]) -> dict[str, str]:
    """Return the settings that head a Stan CSV file, and none for any other file."""
    settings = {match[1]: match[2] for match in map(_SETTING.match, head) if match}
    return settings if settings.keys() & {"stan_version_major", "num_samples"} else {}


def read_stan(text: Text, settings: Mapping[str, str], wanted: Selection) -> list[Draws]:
    """Read the draws after warm-up, and refuse a run that did not finish."""
    method = settings.get("method", "sample")
    if method in _WITHOUT_DRAWS:
        raise InputError(f"Stan's method {method!r} makes no draws. Run the method 'sample'.")
    source = csv_table(text, is_plain=False)
    names = set(source.names)
    if any({f"p_{name}", f"g_{name}"} <= names for name in names):
        raise InputError(
            "This is Stan's diagnostic file, whose values are unconstrained. Give the output file."
        )
    table = DrawTable(source, wanted)
    has_footer = "Elapsed" in text.ending
    if not (has_footer or text.ending.endswith("\n")):
        raise InputError("The file stops within a line: it is cut off, or Stan was interrupted.")
    rows = len(table.values)
    if method == "generate_quantities":
        skipped = 0
        notes = [] if has_footer else [_without_footer(settings)]
    elif method in _APPROXIMATIONS:
        skipped, notes = _approximation(rows, method, settings)
    else:
        skipped, notes = _warm_up(rows, settings, has_footer)
    return [each.noting(*notes) for each in table.chains(skipped)]


def _warm_up(rows: int, settings: Mapping[str, str], has_footer: bool) -> tuple[int, list[str]]:
    """Return the number of rows of saved warm-up, and any note on them."""
    kept, warmup = _announced_rows(settings, rows)
    # A model without parameters skips the warm-up that its settings announce.
    if has_footer and rows == kept:
        warmup = 0
    _refuse_other_length(rows, warmup + kept)
    if not kept:
        raise InputError("There are no draws after warm-up. Set num_samples above 0.")
    return warmup, [f"{warmup:,} warm-up draws were dropped from each chain."] if warmup else []


def _without_footer(settings: Mapping[str, str]) -> str:
    """Judge generated quantities, whose settings announce no number of rows."""
    version = tuple(_whole(settings, f"stan_version_{part}", 0) for part in ("major", "minor"))
    if version >= _TIMED_QUANTITIES:
        raise InputError(
            "The file lacks the elapsed time with which generate_quantities ends. It is cut off, "
            "or Stan was interrupted."
        )
    return (
        "This version of Stan does not mark the end of generated quantities. Make sure that the "
        "file has as many draws as the fit."
    )


def _approximation(rows: int, method: str, settings: Mapping[str, str]) -> tuple[int, list[str]]:
    note = f"These draws are from Stan's {method} approximation, not from MCMC."
    if method != "variational":
        return 0, [note]
    _refuse_other_length(rows, 1 + _whole(settings, "output_samples", rows - 1))
    return 1, [note, "The first row, the approximation's mean, was dropped."]


def _announced_rows(settings: Mapping[str, str], rows: int) -> tuple[int, int]:
    """Return the rows of draws and of warm-up to expect. Each phase is thinned from its start."""
    if "warmup" in settings and "iter" in settings:  # RStan counts warm-up within iter
        warmup = _whole(settings, "warmup", 0)
        samples = _whole(settings, "iter", 0) - warmup
    elif "num_samples" in settings:
        warmup = _whole(settings, "num_warmup", 0)
        samples = _whole(settings, "num_samples", 0)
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
