"""Draws in one validated, labelled form, whatever they came as."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from conjucheck.core.errors import InputError, listing
from conjucheck.core.limits import MAX_CHAINS, MAX_VALUES

_DIVERGENCE_STATS = ("diverging", "divergent", "divergent__", "numerical_error")
_GRADIENT_STATS = ("n_steps", "n_leapfrog", "n_leapfrog__", "num_steps")
_WEIGHTS = (".log_weight", "log_weight", "log_weights")


@dataclass(frozen=True, eq=False)
class Draws:
    """Draws of a few named columns, with what the sampler said about them.

    Attributes
    ----------
    values : ndarray of float64, shape (chain, draw, column)
    labels : tuple of str, or None where the source only numbers its columns
    divergences : int, or None where the sampler reports none
    gradients : int or None
        Gradient evaluations spent on these draws, warm-up apart.
    notes : tuple of str
        Whole sentences on what was assumed or left out while reading.
    bare : bool
        Whether nothing but their order says which axis is the chain.
    """

    values: NDArray[np.float64]
    labels: tuple[str, ...] | None = None
    divergences: int | None = None
    gradients: int | None = None
    notes: tuple[str, ...] = ()
    bare: bool = False

    def __post_init__(self) -> None:
        if self.values.ndim != 3 or not self.values.size:
            raise InputError(
                f"The draws have shape {self.values.shape}. Give an array of shape "
                "(chain, draw, category) with at least one draw."
            )
        refuse_oversize(*self.values.shape)

    def as_requested(self, chains: int, draws: int) -> "Draws":
        """Return what a sampler gave when asked for this size. An ensemble may add chains."""
        rows, columns, width = self.values.shape
        swapped = rows == draws != columns and rows != chains
        if swapped or rows * columns < chains * draws:
            remedy = "Swap its first two axes." if swapped else "Return all the draws."
            raise InputError(
                f"The sampler returned the shape {self.values.shape}, but was asked for "
                f"{(chains, draws, width)}: the chain comes first, and then the draw. {remedy}"
            )
        return replace(self, bare=self.bare and rows == columns)

    def aligned(self, labels: Sequence[str]) -> "Draws":
        """Return the draws with one column for each label, in that order.

        Labelled columns are matched by label, numbered ones by position. One column serves for
        two categories.
        """
        wanted = tuple(labels)
        draws = self._with_complement(wanted) if len(wanted) == 2 else self
        if draws.values.shape[2] != len(wanted):
            raise InputError(
                f"The draws have shape {draws.values.shape}, but the problem has {len(wanted)} "
                f"categories. Give draws of shape (chain, draw, {len(wanted)})."
            )
        if draws.labels is None and _is_numbering(wanted) and wanted != _in_order(wanted):
            note = f"The draws have no labels, so their columns were taken as {listing(wanted)}."
            return replace(draws, labels=wanted, notes=(*draws.notes, note))
        if draws.labels is None or draws.labels == wanted:
            return replace(draws, labels=wanted)
        if repeated := [label for label, times in Counter(draws.labels).items() if times > 1]:
            raise InputError(f"The draws repeat the label {listing(repeated)}. Name each once.")
        order = _positions(draws.labels, wanted)
        if order is not None:
            return replace(draws, values=draws.values[:, :, order], labels=wanted)
        if _is_numbering(draws.labels):
            order = np.argsort([int(label) for label in draws.labels]).tolist()
            return replace(draws, values=draws.values[:, :, order], labels=None).aligned(wanted)
        if _is_numbering(wanted):
            note = f"The draws' columns {listing(draws.labels)} were matched by position."
            return replace(draws, labels=wanted, notes=(*draws.notes, note))
        raise InputError(
            f"The draws are labelled {listing(draws.labels)}, but the problem's categories are "
            f"{listing(wanted)}. Use the same labels in both."
        )

    def _with_complement(self, wanted: tuple[str, ...]) -> "Draws":
        if self.values.shape[2] != 1:
            return self
        name = self.labels[0] if self.labels else wanted[0]
        named = [label for label in wanted if label.casefold() == name.casefold()]
        given = name if name in wanted else (*named, wanted[0])[0]
        other = wanted[1 - wanted.index(given)]
        return replace(
            self,
            values=np.concatenate([self.values, 1 - self.values], axis=2),
            labels=(given, other),
            notes=(*self.notes, f"The single variable was read as the share of {given!r}."),
        )


def refuse_oversize(chains: int, draws: int, columns: int) -> None:
    """Raise `InputError` if so many draws are past the limits."""
    if chains > MAX_CHAINS:
        raise InputError(
            f"{chains:,} chains is past the limit of {MAX_CHAINS:,}. The chain comes first: "
            "(chain, draw, category)."
        )
    if chains * draws * columns > MAX_VALUES:
        raise InputError(
            f"{chains:,} chains x {draws:,} draws x {columns:,} categories is past the limit of "
            f"{MAX_VALUES:,} values. Use fewer draws, or thin them."
        )


def vector_draws(source: Any, var_name: str, size: int) -> Draws:
    """Take the draws of one vector of `size` entries from an array, mapping or ArviZ object."""
    if isinstance(source, Draws):
        return source
    variable = _variable(source, var_name) if _holds_variables(source) else source
    variable, named = _by_chain_and_draw(variable)
    if named and variable.ndim == 2:
        variable = variable.expand_dims("column", axis=2)
    values = _floats(variable)
    if values.ndim == 1 and size == 2:
        values = values[None, :, None]
    elif values.ndim == 2:
        values = _from_matrix(values, size)
    return Draws(values, _labels(variable), *_sampler_counts(source), bare=not named)


def scalar_draws(source: Any, names: Sequence[str]) -> Draws:
    """Take named scalars, each (chain, draw) or (draw,), from a mapping or ArviZ object."""
    if isinstance(source, Draws):
        return source
    if not _holds_variables(source):
        values = _floats(source)
        if values.ndim < 3 and len(names) == 1:
            values = np.atleast_2d(values)[:, :, None]
        if values.ndim != 3 or values.shape[2] != len(names):
            raise InputError(
                f"The draws have shape {values.shape}. Give a mapping with an array of shape "
                f"(chain, draw) for each of {listing(names)}."
            )
        return Draws(values, tuple(names), bare=True)
    columns = []
    for name in names:
        variable, named = _by_chain_and_draw(_variable(source, name))
        columns.append(np.atleast_2d(_floats(variable)))
        if columns[-1].ndim != 2 or columns[-1].shape != columns[0].shape:
            raise InputError(
                f"The draws of {name!r} have shape {columns[-1].shape}. Give scalar variables "
                "that share one (chain, draw) shape."
            )
    return Draws(np.stack(columns, axis=2), tuple(names), *_sampler_counts(source), bare=not named)


def _by_chain_and_draw(variable: Any) -> tuple[Any, bool]:
    """Put a labelled array's chain and draw first, and say whether its names settled that."""
    dims = getattr(variable, "dims", ())
    if "sample" in dims and {"chain", "draw"} <= set(variable.coords):  # from arviz.extract
        variable = variable.unstack("sample").sortby(["chain", "draw"])
        if variable.isnull().any():
            raise InputError("The draws are a random subset. Give whole chains, in their order.")
    elif "draw" not in dims and "sample" in dims:
        variable = variable.rename(sample="draw")
    if "draw" not in getattr(variable, "dims", ()):
        return variable, False
    if "chain" not in variable.dims:
        if variable.ndim > 2:
            return variable.transpose(variable.dims[variable.dims[0] == "draw"], "draw", ...), True
        variable = variable.drop_vars("chain", errors="ignore").expand_dims("chain")
    return variable.transpose("chain", "draw", ...), True


def _holds_variables(source: Any) -> bool:
    return isinstance(source, Mapping) or hasattr(source, "posterior")


def _variable(source: Any, name: str) -> Any:
    group = getattr(source, "posterior", source)
    if name not in group:
        found = getattr(group, "data_vars", group)
        raise InputError(
            f"The draws have no variable {name!r}. Name one of those they have: {listing(found)}."
        )
    return group[name]


def _floats(source: Any) -> NDArray[np.float64]:
    try:
        values = np.asarray(source)
    except ValueError as error:
        raise InputError("The chains differ in length. Cut them to one length.") from error
    if values.dtype.kind not in "fiu":
        raise InputError(
            f"The draws are {source!r:.40}, not real numbers. Give an "
            "array of shape (chain, draw, category), ArviZ data or a path."
        )
    if values.dtype == np.float16:
        raise InputError("The draws are float16, too coarse to judge. Give float32 or float64.")
    if np.ma.isMaskedArray(source) and np.ma.is_masked(source):
        raise InputError("Some draws are masked. Cut the chains to a length that all of them have.")
    if values.size > MAX_VALUES:
        raise InputError(f"{values.size:,} values is past the limit of {MAX_VALUES:,}. Thin them.")
    return values.astype(np.float64, copy=False)


def _from_matrix(values: NDArray[np.float64], size: int) -> NDArray[np.float64]:
    """Read (draw, category) as one chain; for two categories, a wide matrix is (chain, draw)."""
    rows, columns = values.shape
    if columns == size or (size == 2 and columns == 1):
        return values[None]
    # Two rows that sum to 1 are a transposed (draw, category) matrix, not two chains.
    if size == 2 and columns > rows and not np.allclose(values.sum(axis=0), 1):
        return values[:, :, None]
    return values


def _labels(variable: Any) -> tuple[str, ...] | None:
    if hasattr(variable, "columns"):
        index = variable.columns
        is_default = type(index).__name__ == "RangeIndex"
    elif len(getattr(variable, "dims", ())) > 1 and variable.dims[-1] in variable.coords:
        index = variable.coords[variable.dims[-1]].values
        is_default = bool(re.search(r"(^|_)dim_\d+$", str(variable.dims[-1])))
    else:
        return None
    if is_default and np.array_equal(index, np.arange(len(index))):
        return None  # the default index of pandas and ArviZ names nothing
    return tuple(label.decode() if isinstance(label, bytes) else str(label) for label in index)


def _sampler_counts(source: Any) -> tuple[int | None, int | None]:
    stats = getattr(source, "sample_stats", source if isinstance(source, Mapping) else {})
    for group in (stats, getattr(source, "posterior", source)):
        for name in _WEIGHTS if isinstance(group, Mapping) else ():
            if name in group and np.ptp(np.asarray(group[name])) != 0:
                raise InputError(
                    f"The draws have weights, {name!r}, and weighted draws cannot be judged. "
                    "Resample by the weights, and give the draws without them."
                )
    divergences, gradients = (
        next((int(np.sum(np.asarray(stats[name]))) for name in names if name in stats), None)
        for names in (_DIVERGENCE_STATS, _GRADIENT_STATS)
    )
    return divergences, gradients


def _is_numbering(labels: Sequence[str]) -> bool:
    return any(
        set(labels) == {str(number) for number in range(first, first + len(labels))}
        for first in (0, 1)
    )


def _in_order(numbers: Sequence[str]) -> tuple[str, ...]:
    return tuple(sorted(numbers, key=int))


def _positions(given: Sequence[str], wanted: Sequence[str]) -> list[int] | None:
    """Find each wanted label among those given: as written, or else whatever its letter case."""
    for spell in (str, str.casefold):
        position = {spell(label): index for index, label in enumerate(given)}
        if len(position) == len(given) and set(position) == {spell(label) for label in wanted}:
            return [position[spell(label)] for label in wanted]
    return None
