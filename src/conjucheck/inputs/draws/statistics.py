"""What a sampler says of each draw: whether it is warm-up, and what it cost."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from conjucheck.base.arrays import as_numbers
from conjucheck.base.errors import InputError
from conjucheck.core.draws import Draws
from conjucheck.inputs.draws import bookkeeping
from conjucheck.inputs.draws.weights import Columns

type Mask = NDArray[np.bool_]


def counted(draws: Draws, columns: Columns, discard: float = 0) -> list[Draws]:
    """Drop the warm-up, and count the other draws' divergences and gradients.

    The chains come apart if they are then of unequal length.
    """
    chains, length, _ = draws.values.shape
    flag = bookkeeping.heading_among(columns, bookkeeping.WARM_UP_NAMES)
    marked = _after_warm_up(columns[flag]) if flag else None
    kept = np.ones((chains, length), dtype=bool)
    if marked is not None and marked.shape in ((length,), (chains, length), (chains * length,)):
        kept &= marked.reshape(-1, length)
        note = f"The draws that {flag!r} marks as warm-up were dropped from each chain."
        draws = draws.noting(note)
        marked = None
    if discard:
        draws = _noting_discard(draws, discard)
        skipped = discard if discard >= 1 else np.floor(discard * kept.sum(axis=1, keepdims=True))
        kept &= kept.cumsum(axis=1) > skipped
    totals = []
    for known in (bookkeeping.DIVERGENCE_NAMES, bookkeeping.GRADIENT_NAMES):
        name = bookkeeping.heading_among(columns, known)
        total, notes = _total(columns[name], name, marked, kept) if name else (None, [])
        draws = draws.noting(*notes)
        totals.append(total)
    return _only(replace(draws, divergences=totals[0], gradients=totals[1]), kept)


def _noting_discard(draws: Draws, discard: float) -> Draws:
    chains, length, _ = draws.values.shape
    if draws.bare and chains >= length:
        raise InputError(
            f"The draws have the shape {(chains, length)}, so it is not clear from which axis to "
            "discard. Put the chain first, or cut the array yourself."
        )
    amount = f"{discard:,.0f} draws" if discard >= 1 else f"{100 * discard:g}%"
    return draws.noting(f"The first {amount} of each chain were discarded.")


def _after_warm_up(column: ArrayLike) -> Mask | None:
    """Return which draws a flag keeps, or None if it marks none or is no flag."""
    marks = as_numbers(column)
    if np.isnan(marks).any():
        words = np.char.lower(np.asarray(column, dtype=str))
        marks = np.select([words == "true", words == "false"], [1, 0], np.nan)
    # A single value, or one other than 0 and 1, is a setting or a variable.
    if marks.size > 1 and np.isin(marks, (0, 1)).all() and marks.any():
        return marks == 0
    return None


def _only(draws: Draws, kept: Mask) -> list[Draws]:
    if kept.all():
        return [draws]
    lengths = kept.sum(axis=1)
    if not lengths.all():
        raise InputError(
            "Without its warm-up, a chain is empty. Discard fewer draws, or rename a column such "
            "as 'tune' if it does not mark the warm-up."
        )
    if (lengths == lengths[0]).all():
        places = kept.nonzero()
        return [draws.part(tuple(each.reshape(len(kept), -1) for each in places))]
    chains = [draws.part(([[chain]], own.nonzero())) for chain, own in enumerate(kept)]
    return [chains[0], *map(_with_no_counts, chains[1:])]


def _with_no_counts(chain: Draws) -> Draws:
    """Leave a run's totals to its first chain."""
    divergences = None if chain.divergences is None else 0
    gradients = None if chain.gradients is None else 0
    return replace(chain, divergences=divergences, gradients=gradients)


def _total(
    column: ArrayLike, name: str, marked: Mask | None, kept: Mask
) -> tuple[int | None, list[str]]:
    """Add up the counts of the kept draws, with a note on any that were left out.

    Statistics that are longer than the draws may have the part after warm-up `marked`.
    """
    (chains, length), notes = kept.shape, []
    counts = as_numbers(column)
    counts = counts.sum(axis=tuple(range(2, counts.ndim)))  # over PyMC's several steps
    if marked is not None and counts.size == marked.size:
        counts = counts.reshape(marked.shape)[marked]
    elif marked is not None and counts.shape[-1:] == marked.shape:
        counts = counts[..., marked]
    if not np.isfinite(counts).all():
        return None, [f"{name!r} was not counted, because some of its values are no numbers."]
    if chains == 1 == counts.ndim and len(counts) > length:
        counts = counts[None]
    if counts.ndim == 2 and len(counts) == chains and counts.shape[1] > length:
        counts = counts[:, -length:]
        notes.append(
            f"{name!r} is longer than the draws. Only its last {length:,} values in each chain "
            "were counted, and the rest were taken for warm-up."
        )
    if counts.shape in ((chains, length), (chains * length,)):
        return int(counts.reshape(kept.shape)[kept].sum()), notes
    if counts.shape == (length, chains):
        return int(counts.T[kept].sum()), notes
    if counts.shape == (length,):  # for each step of an ensemble
        return int(counts[kept.any(axis=0)].sum()), notes
    if counts.shape in ((), (1,), (chains,)):
        return int(counts.sum()), notes
    return None, [
        f"{name!r} was not counted, because it does not fit the draws. Give it the shape "
        f"{(chains, length)}."
    ]
