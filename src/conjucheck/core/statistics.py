"""What a sampler says of each draw: its weight, whether it is warm-up, and what it cost."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from conjucheck.core import bookkeeping
from conjucheck.core.arrays import Floats
from conjucheck.core.draws import Draws
from conjucheck.core.errors import InputError, listing

type Columns = Mapping[str, ArrayLike]


def weighted(
    draws: Draws, columns: Columns, known: Sequence[str] = bookkeeping.WEIGHT_NAMES
) -> Draws:
    """Return the draws with the weights among the columns, if there are any."""
    found = {name: bookkeeping.bare(name) for name in columns}
    names = [name for name in found if found[name] in known]
    # UltraNest's logw is a share of the prior's volume: its weight lacks the likelihood.
    for name in [name for name in names if found[name] == "logw"]:
        if others := [each for each in names if found[each] != "logw"]:
            names = others
            draws = draws.noting(f"{name!r} was passed over, since {others[0]!r} stands beside it.")
        elif likelihood := _heading(columns, bookkeeping.LOG_LIKELIHOOD_NAMES):
            raise InputError(
                f"Beside {likelihood!r}, {name!r} may be a log weight or, as in UltraNest, only "
                f"the log of a prior volume. For UltraNest, give {name} + {likelihood} under the "
                f"name 'log_weight' instead. Otherwise rename {name!r} to 'log_weight'."
            )
    if len(names) > 1:
        raise InputError(f"{listing(names)} all look like weights. Keep only one.")
    for name in names:
        draws = draws.with_weights(columns[name], name, found[name] in bookkeeping.LOG_WEIGHT_NAMES)
    return draws


def counted(draws: Draws, columns: Columns) -> Draws:
    """Drop the draws that are marked as warm-up; count the others' divergences and gradients."""
    chains, length, _ = draws.values.shape
    flag = _heading(columns, bookkeeping.WARM_UP_NAMES)
    kept = _after_warm_up(columns[flag]) if flag else None
    if kept is not None and kept.shape == (length,):
        kept = np.tile(kept, (chains, 1))
    if kept is not None and kept.shape in ((chains, length), (chains * length,)):
        draws = _without_warm_up(draws, kept.reshape(chains, length), flag)
    totals = []
    for known in bookkeeping.COUNTERS[2:]:
        total = None
        if name := _heading(columns, known):
            counts = _numbers(columns[name])
            counts = counts.sum(axis=tuple(range(2, counts.ndim)))  # over PyMC's several steps
            if kept is not None and counts.size == kept.size:
                counts = counts.reshape(kept.shape)[kept]
            total, notes = _total(counts, name, *draws.values.shape[:2])
            draws = draws.noting(*notes)
        totals.append(total)
    return replace(draws, divergences=totals[0], gradients=totals[1])


def _after_warm_up(column: ArrayLike) -> NDArray[np.bool_] | None:
    """Return which draws a flag keeps, or None if it marks none or is no flag."""
    marks = _numbers(column)
    if np.isnan(marks).any():
        words = np.char.lower(np.asarray(column, dtype=str))
        marks = np.select([words == "true", words == "false"], [1, 0], np.nan)
    # A single value, or one other than 0 and 1, is a setting or a variable.
    if marks.size > 1 and np.isin(marks, (0, 1)).all() and marks.any():
        return marks == 0
    return None


def _heading(columns: Columns, known: Sequence[str]) -> str:
    names = dict(enumerate(columns))
    at = bookkeeping.find_column(names, known)
    return "" if at is None else names[at]


def _numbers(column: ArrayLike) -> Floats:
    try:
        return np.asarray(column, dtype=float)
    except (TypeError, ValueError):
        return np.array(np.nan)


def _without_warm_up(draws: Draws, kept: NDArray[np.bool_], flag: str) -> Draws:
    chains, length = kept.shape
    left = set(kept.sum(axis=1).tolist())
    if len(left) > 1 or left == {0}:
        raise InputError(
            f"Without the draws that {flag!r} marks as warm-up, the chains are empty or differ in "
            "length. Give chains of one length after warm-up, or rename it if it means another "
            "thing."
        )
    values = draws.values[kept].reshape(chains, -1, draws.values.shape[2])
    logs = None if draws.log_weights is None else draws.log_weights[kept].reshape(chains, -1)
    dropped = length - values.shape[1]
    note = f"{dropped:,} draws that {flag!r} marks as warm-up were dropped from each chain."
    return replace(draws, values=values, log_weights=logs).noting(note)


def _total(counts: Floats, name: str, chains: int, length: int) -> tuple[int | None, list[str]]:
    """Add up the counts of so many draws, with a note on any that were left out."""
    if not np.isfinite(counts).all():
        return None, [f"{name!r} was not counted, because some of its values are no numbers."]
    # Besides a count for each draw, a total will do: in all, by chain, or by step of an ensemble.
    fitting = (), (1,), (chains,), (length,), (chains * length,), (chains, length), (length, chains)
    if counts.shape in fitting:
        return int(counts.sum()), []
    if chains == 1 == counts.ndim:
        counts = counts[None]
    if counts.ndim > 1 and len(counts) == chains and counts.shape[1] > length:
        note = (
            f"{name!r} is longer than the draws. Only its last {length:,} values in each chain "
            "were counted, and the rest were taken for warm-up."
        )
        return int(counts[:, -length:].sum()), [note]
    return None, [
        f"{name!r} was not counted, because it does not fit the draws. Give it the shape "
        f"{(chains, length)}."
    ]
