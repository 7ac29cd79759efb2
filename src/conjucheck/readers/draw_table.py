"""Draws from a text table that has a row for each draw."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from conjucheck.draws import Draws
from conjucheck.errors import InputError, listing
from conjucheck.readers.draw_cells import read_cells, refuse_oversize_text, unfinished_line_notes
from conjucheck.readers.draw_layout import Layout
from conjucheck.readers.selection import (
    CHAIN_NAMES,
    DIVERGENCE_NAMES,
    DRAW_NAMES,
    GRADIENT_NAMES,
    Selection,
)

type Floats = NDArray[np.float64]


class DrawTable:
    """The wanted columns of a table, beside its chain and draw numbers and sampler statistics."""

    def __init__(self, path: Path, head: Sequence[str], layout: Layout, wanted: Selection) -> None:
        positions, self._labels = wanted.find(layout.names)
        refuse_oversize_text(path, head, len(positions))
        # A category may itself be called Draw or Chain.
        taken = set(positions)
        others = {name.casefold(): at for at, name in enumerate(layout.names) if at not in taken}
        counters = [
            next((others[name] for name in names if name in others), None)
            for names in (CHAIN_NAMES, DRAW_NAMES, DIVERGENCE_NAMES, GRADIENT_NAMES)
        ]
        cells = read_cells(path, layout, positions, [at for at in counters if at is not None])
        self._chain, self._draw, self._divergent, self._gradients = (
            None if at is None else cells[at] for at in counters
        )
        self._values = np.stack([cells[at] for at in positions], axis=1)
        ends_on_value = len(layout.names) - 1 in positions
        self._notes = unfinished_line_notes(path, self._values) if ends_on_value else ()

    def __len__(self) -> int:
        """Return the number of rows."""
        return len(self._values)

    def draws(self, skipped: int = 0, notes: tuple[str, ...] = ()) -> Draws:
        """Arrange the rows after the first `skipped` by chain and draw."""
        chain, draw, divergent, gradients = (
            None if column is None else column[skipped:]
            for column in (self._chain, self._draw, self._divergent, self._gradients)
        )
        values = _by_chain(self._values[skipped:], chain, draw)
        return Draws(
            values, self._labels, _total(divergent), _total(gradients), notes + self._notes
        )


def _total(column: Floats | None) -> int | None:
    return None if column is None or not np.isfinite(column).all() else int(column.sum())


def _by_chain(values: Floats, chain: Floats | None, draw: Floats | None) -> Floats:
    if chain is None and draw is None:
        return values[None]
    # R's posterior writes NA throughout where it has no chains or iterations to tell.
    if chain is None or np.isnan(chain).all():
        chain = np.ones(len(values))
    if draw is None or np.isnan(draw).all():
        draw = np.arange(len(values), dtype=np.float64)
    if not (np.isfinite(chain).all() and np.isfinite(draw).all()):
        raise InputError("A chain or draw number is missing. Number every row.")
    if not _follows(chain, draw).all():
        order = np.lexsort((draw, chain))
        values, chain, draw = values[order], chain[order], draw[order]
        if not (follows := _follows(chain, draw)).all():
            at = follows.argmin()
            raise InputError(
                f"Draw {draw[at]:.0f} of chain {chain[at]:.0f} appears more than once. Give one "
                "row for each draw, and tell the chains apart in a column 'chain'."
            )
    starts = np.flatnonzero(chain[1:] != chain[:-1]) + 1
    lengths = np.diff([0, *starts, len(values)]).tolist()
    if len(set(lengths)) > 1:
        raise InputError(
            f"The chains differ in length: {listing(lengths)} draws. The file may be cut off; if "
            "not, cut the chains to one length."
        )
    return values.reshape(len(lengths), lengths[0], -1)


def _follows(chain: Floats, draw: Floats) -> NDArray[np.bool_]:
    """Tell for each row but the first whether it comes strictly after the one above."""
    return (chain[1:] > chain[:-1]) | ((chain[1:] == chain[:-1]) & (draw[1:] > draw[:-1]))
