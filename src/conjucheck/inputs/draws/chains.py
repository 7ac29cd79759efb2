"""Chains without their warm-up, with their totals, and joined where they were read apart."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from conjucheck.base.arrays import Floats, as_numbers
from conjucheck.base.errors import InputError, listing
from conjucheck.core.draws import Draws, refuse_oversize
from conjucheck.inputs.draws import bookkeeping, pairing
from conjucheck.inputs.draws.bookkeeping import Columns
from conjucheck.inputs.draws.selection import Selection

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
    if name := bookkeeping.heading_among(columns, bookkeeping.LOG_DENSITY_NAMES):
        stated = as_numbers(columns[name])
        if stated.shape in (kept.shape, (kept.size,)):
            draws = replace(draws, log_densities=stated.reshape(kept.shape))
    divergences, notes = _counts(columns, bookkeeping.DIVERGENCE_NAMES, marked, kept.shape)
    gradients, further = _counts(columns, bookkeeping.GRADIENT_NAMES, marked, kept.shape)
    if divergences is not None and divergences.shape == kept.shape:
        draws = replace(draws, divergent=divergences > 0)
    draws = replace(
        draws.noting(*notes, *further),
        divergences=_total(divergences, kept),
        gradients=_total(gradients, kept),
    )
    return _only(draws, kept)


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
    # The run's totals stay with its first chain.
    others = replace(
        draws,
        divergences=None if draws.divergences is None else 0,
        gradients=None if draws.gradients is None else 0,
    )
    return [
        (others if chain else draws).part((slice(chain, chain + 1), np.flatnonzero(own)))
        for chain, own in enumerate(kept)
    ]


def _counts(
    columns: Columns, known: Sequence[str], marked: Mask | None, shape: tuple[int, ...]
) -> tuple[Floats | None, list[str]]:
    """Return a statistic by chain and draw, by step or as one total, with notes on its reading.

    Statistics that are longer than the draws may have the part after warm-up `marked`.
    """
    name = bookkeeping.heading_among(columns, known)
    if not name:
        return None, []
    chains, length = shape
    notes = []
    counts = as_numbers(columns[name])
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
        return counts.reshape(shape), notes
    if counts.shape == (length, chains):
        return counts.T, notes
    if counts.shape == (length,):  # for each step of an ensemble
        return counts, notes
    if counts.shape in ((), (1,), (chains,)):
        return np.asarray(counts.sum()), notes
    return None, [
        f"{name!r} was not counted, because it does not fit the draws. Give it the shape "
        f"{(chains, length)}."
    ]


def _total(counts: Floats | None, kept: Mask) -> int | None:
    """Add up what `_counts` returned, over the kept draws."""
    if counts is None:
        return None
    if counts.ndim == 0:
        return int(counts)
    return int(counts[kept if counts.ndim == 2 else kept.any(axis=0)].sum())


def gathered[Item](
    items: Sequence[Item], wanted: Selection, read: Callable[[Item, Selection], list[Draws]]
) -> Draws:
    """Read the chains of each item, such as a file, and join them all."""
    if len(items) == 1:
        return joined(read(items[0], wanted))
    whole = replace(wanted, log_weights=None, discard=0)
    shares = pairing.for_items(wanted.log_weights, items, lambda item: _lengths(read(item, whole)))
    parts: list[Draws] = []
    rows = 0
    for item, share in zip(items, shares, strict=True):
        own = read(item, replace(wanted, log_weights=share))
        rows += sum(_lengths(own))
        refuse_oversize(1, rows, own[0].values.shape[2])
        parts += own
    return joined(parts)


def _lengths(parts: Sequence[Draws]) -> list[int]:
    return [part.values.shape[1] for part in parts for _ in part.values]


def joined(parts: Sequence[Draws]) -> Draws:
    """Put the parts' chains together, with a note on what it took to give them one length."""
    if len(parts) == 1:
        return parts[0]
    _require_one_run(parts)
    lengths = _lengths(parts)
    has_weights = parts[0].log_weights is not None
    # The last draws of nested sampling hold most of the weight, so weighted chains are never cut.
    length = max(lengths) if has_weights else min(lengths)
    refuse_oversize(len(lengths), length, parts[0].values.shape[2])
    even = [_padded(part, length) if has_weights else _shortened(part, length) for part in parts]
    notes = [note for part in parts for note in part.notes]
    if len(set(lengths)) > 1:
        notes.append(_note_on_lengths(lengths, has_weights))
    weights = [part.log_weights for part in even if part.log_weights is not None]
    densities = [part.log_densities for part in even if part.log_densities is not None]
    has_densities = [len(each.T) for each in densities] == [length] * len(parts)
    flags = [part.divergent for part in even if part.divergent is not None]
    whole = Draws(
        np.concatenate([part.values for part in even]),
        divergences=_sum([part.divergences for part in parts]),
        gradients=_sum([part.gradients for part in parts]),
        by_position=parts[0].by_position,
        log_weights=np.concatenate(weights) if has_weights else None,
        log_densities=np.concatenate(densities) if has_densities else None,
        divergent=np.concatenate(flags) if len(flags) == len(parts) else None,
        names=parts[0].names,
    )
    return whole.noting(*notes)


def _require_one_run(parts: Sequence[Draws]) -> None:
    if len({part.log_weights is None for part in parts}) > 1:
        raise InputError("One chain has weights and another has none. Give the chains of one run.")
    if len({part.by_position for part in parts}) > 1:
        raise InputError(
            "One chain has labels and another numbered columns. Give the chains of one run."
        )


def _shortened(part: Draws, length: int) -> Draws:
    if not np.isfinite(part.values[:, length:]).all():
        raise InputError(
            f"The chains differ in length, and cutting them to {length:,} draws would hide values "
            "that are NaN or infinite. Check the longer chains without the shortest."
        )
    return part.part((slice(None), slice(length)))


def _padded(part: Draws, length: int) -> Draws:
    """Fill up the chains with draws of no weight."""
    assert part.log_weights is not None
    widths = ((0, 0), (0, length - part.values.shape[1]))
    values = np.pad(part.values, (*widths, (0, 0)), mode="edge")
    logs = np.pad(part.log_weights, widths, constant_values=-np.inf)
    flags = None if part.divergent is None else np.pad(part.divergent, widths)
    return replace(part, values=values, log_weights=logs, divergent=flags)


def _note_on_lengths(lengths: Sequence[int], has_weights: bool) -> str:
    found = f"The chains differ in length: {listing(lengths)} draws."
    if has_weights:
        return f"{found} All were used, and the shorter chains filled up with draws of no weight."
    left_out = sum(lengths) - len(lengths) * min(lengths)
    note = (
        f"{found} Each was shortened to its first {min(lengths):,}, so {left_out:,} of the "
        f"{sum(lengths):,} draws were not judged. Any divergences are those of the whole chains."
    )
    if 2 * left_out > sum(lengths):
        return f"{note} Leave out the shortest chain to judge more."
    return note


def _sum(totals: Sequence[int | None]) -> int | None:
    known = [total for total in totals if total is not None]
    return sum(known) if len(known) == len(totals) else None
