"""Join chains that were read apart, and that may differ in length."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from conjucheck.base.errors import InputError, listing
from conjucheck.core.draws import Draws, refuse_oversize
from conjucheck.inputs.draws import given_weights
from conjucheck.inputs.draws.selection import Selection


def gathered[Item](
    items: Sequence[Item], wanted: Selection, read: Callable[[Item, Selection], list[Draws]]
) -> Draws:
    """Read the chains of each item, such as a file, and join them all."""
    if len(items) == 1:
        return joined(read(items[0], wanted))
    shares = given_weights.for_items(wanted.log_weights, items)
    if shares is None:
        whole = replace(wanted, log_weights=None, discard=0)
        lengths = [_lengths(read(item, whole)) for item in items]
        shares = given_weights.by_sizes(wanted.log_weights, lengths)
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
    whole = Draws(
        np.concatenate([part.values for part in even]),
        divergences=_sum([part.divergences for part in parts]),
        gradients=_sum([part.gradients for part in parts]),
        by_position=parts[0].by_position,
        log_weights=np.concatenate(weights) if has_weights else None,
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
    return replace(part, values=part.values[:, :length])


def _padded(part: Draws, length: int) -> Draws:
    """Fill up the chains with draws of no weight."""
    assert part.log_weights is not None
    widths = ((0, 0), (0, length - part.values.shape[1]))
    values = np.pad(part.values, (*widths, (0, 0)), mode="edge")
    logs = np.pad(part.log_weights, widths, constant_values=-np.inf)
    return replace(part, values=values, log_weights=logs)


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
