"""Find each draw's weight among the columns that stand beside the draws."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from conjucheck.base.arrays import Floats, as_numbers
from conjucheck.base.errors import InputError, listing
from conjucheck.base.rounding import Rounding
from conjucheck.core.draws import Draws
from conjucheck.inputs.draws import bookkeeping
from conjucheck.inputs.draws.bookkeeping import Columns
from conjucheck.inputs.draws.selection import NO_WEIGHTS, Selection

# Programs that write one of these mean a draw's weight by 'weight': UltraNest and Cobaya.
_BESIDE_WEIGHTS = ("logw", "logl", "minuslogpost")


def weighted(
    draws: Draws, columns: Columns, wanted: Selection, stated: Collection[str] = ()
) -> Draws:
    """Return the draws with their weights, if they have any.

    The columns that are `stated` to be the sampler's cannot be variables of the model.
    """
    name = _weight_column(draws, columns, wanted, stated)
    if not name and wanted.log_weights is None:
        return draws
    for other in filter(_names_weights, columns):
        if other != name:
            beside = name or "log_weights"
            draws = draws.noting(f"{other!r} was passed over, since {beside!r} stands beside it.")
    if not name:
        return _with_weights(draws, wanted.log_weights, "log_weights", are_logs=True)
    are_logs = bookkeeping.bare(name) in bookkeeping.LOG_WEIGHT_NAMES
    column = columns[name] if are_logs else untempered(as_numbers(columns[name]), columns)
    draws = _with_weights(draws, column, name, are_logs)
    if wanted.log_weights is not None:
        raise InputError(
            "The draws have weights already, and 'log_weights' too. Give only one set."
        )
    return draws.noting(
        f"{name!r} was taken as each draw's {'log weight' if are_logs else 'weight'}."
    )


@np.errstate(divide="ignore", invalid="ignore")
def _with_weights(draws: Draws, given: ArrayLike | None, name: str, are_logs: bool) -> Draws:
    size = draws.values.shape[:2]
    weights = as_numbers(given)
    if weights.shape not in (size, (size[0] * size[1],)):
        found = f"has the shape {weights.shape}" if weights.ndim else "is no array of numbers"
        raise InputError(f"{name!r} {found}. Give a number for each draw, in the shape {size}.")
    logs = (weights if are_logs else np.log(weights)).reshape(size)
    if not -np.inf < logs.max() < np.inf:
        raise InputError(
            f"The weights in {name!r} are missing, negative, infinite or all 0. Give each draw a "
            "weight from 0 upward. If it is a variable, use --weight-column none."
        )
    return replace(draws, log_weights=logs)


def untempered(weights: Floats, columns: Columns) -> Floats:
    """Return the weights for the posterior itself, where Cobaya sampled a tempered one."""
    if not set(bookkeeping.COBAYA_NAMES) <= set(columns):
        return weights
    sampled, prior, chi2 = (as_numbers(columns[name]) for name in bookkeeping.COBAYA_NAMES)
    excess = prior + chi2 / 2 - sampled
    if np.all(np.abs(excess) <= 1e-3 * (np.abs(prior) + np.abs(chi2))):
        return weights
    return weights * np.exp(excess.min() - excess)


def _weight_column(
    draws: Draws, columns: Columns, wanted: Selection, stated: Collection[str]
) -> str | None:
    if wanted.weight_column is not None:
        return _named_by_user(columns, wanted.weight_column)
    names = list(filter(_names_weights, columns))
    doubtful = [name for name in names if name not in stated and _may_be_variable(name, columns)]
    sure = _without_volumes([name for name in names if name not in doubtful], columns)
    undecided = [name for name in doubtful if _could_weigh(draws, as_numbers(columns[name]))]
    if sure and len(rivals := sure + undecided) > 1:
        raise InputError(f"{listing(rivals)} all look like weights. Name one with --weight-column.")
    if sure or wanted.log_weights is not None:
        return next(iter(sure), None)
    if undecided:
        raise InputError(
            f"{undecided[0]!r} could be each draw's weight, or a variable of the model. Say which "
            f"with --weight-column {undecided[0]} or --weight-column {NO_WEIGHTS}, which in Python "
            "is weight_column. Or else leave the variable out, or name the weights "
            "'importance_weight'."
        )
    return None


def _names_weights(heading: str) -> bool:
    return bookkeeping.bare(heading) in bookkeeping.WEIGHT_NAMES


def _named_by_user(columns: Columns, given: str) -> str | None:
    if given.casefold() == NO_WEIGHTS:
        return None
    found = [name for name in columns if name.casefold() == given.casefold()]
    if not found:
        raise InputError(
            f"The draws have no column of weights named {given!r}, apart from the variables that "
            "are judged. Name another with --weight-column, or leave that out."
        )
    return given if given in found else found[0]


def _without_volumes(names: list[str], columns: Columns) -> list[str]:
    """Leave out UltraNest's logw, a share of the prior's volume that lacks the likelihood."""
    others = [name for name in names if bookkeeping.bare(name) != "logw"]
    if others or not names:
        return others
    if likelihood := bookkeeping.heading_among(columns, bookkeeping.LOG_LIKELIHOOD_NAMES):
        name = names[0]
        raise InputError(
            f"Beside {likelihood!r}, {name!r} may be a log weight or, as in UltraNest, only "
            f"the log of a prior volume. For UltraNest, give {name} + {likelihood} under the "
            f"name 'log_weight' instead. Otherwise rename {name!r} to 'log_weight'."
        )
    return names


def _may_be_variable(name: str, columns: Columns) -> bool:
    if name.casefold() not in ("weight", "weights"):
        return False
    if bookkeeping.heading_among(columns, _BESIDE_WEIGHTS):
        return False
    return not is_normalised(as_numbers(columns[name]))


@np.errstate(all="ignore")
def is_normalised(weights: Floats) -> bool:
    """Tell whether the sum, the mean or the largest is 1, as no variable's draws would have it."""
    if weights.ndim not in (1, 2) or weights.size < 2 or not weights.min() >= 0:
        return False
    sums = weights.sum(axis=-1)
    # Shares of a few parts, with a row for each draw, sum to 1 too.
    by_chain = len(weights) <= weights.shape[-1] and np.allclose(sums, 1, atol=1e-3)
    if by_chain or np.isclose(sums.sum(), 1, atol=1e-3):
        return True
    if Rounding.of(weights[..., None]):
        return False
    return bool(weights.max() == 1 or abs(weights.mean() - 1) < 1e-12)


def _could_weigh(draws: Draws, values: Floats) -> bool:
    """Tell whether there is a value for each draw, and it would matter as a weight."""
    size = draws.values.shape[:2]
    if values.shape not in (size, (size[0] * size[1],)):
        return False
    return bool(not np.any(values < 0) and np.any(values != values.flat[0]))
