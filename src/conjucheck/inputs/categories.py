"""Validate what users say about categories: their counts, shapes, shares and groups."""

import math
from collections.abc import Iterable, Mapping

import numpy as np

from conjucheck.base.arrays import Floats
from conjucheck.base.errors import InputError, listing
from conjucheck.base.labels import Labels, numbered
from conjucheck.base.limits import MAX_CATEGORIES, MAX_TOTAL, MIN_PRIOR
from conjucheck.inputs.arguments import is_number, real_array, shown
from conjucheck.inputs.indexes import DefaultIndex, IntegerIndex, is_default, is_indexed
from conjucheck.inputs.labelled import (
    aligned,
    checked_labels,
    read_for,
    read_labelled,
    refuse_first,
    repeated,
)

# One label, or several that stand for the sum of their shares.
type Categories = str | Iterable[str]

_NAMED_PRIORS = {"flat": 1.0, "jeffreys": 0.5}
# Predictive intervals add up the probability of each count, so their cost grows with this.
_MOST_ANSWERS = 1_000_000


def parse_counts(counts: object) -> tuple[Labels | None, Floats]:
    """Check counts, and separate them from their labels.

    Parameters
    ----------
    counts : sequence, array, mapping or pandas.Series
        Whole numbers, 0 or more, for at least two categories.

    Returns
    -------
    labels : tuple of str, or None
        None for a sequence, an array or a Series with the default index.
    counts : numpy.ndarray
        A float64 copy.

    Raises
    ------
    InputError
        If these are not counts, or are past the limits.

    Examples
    --------
    >>> parse_counts({"yes": 14, "no": 86})
    (('yes', 'no'), array([14., 86.]))
    """
    labels, values = read_counts(counts)
    return None if isinstance(labels, DefaultIndex) else labels, values


def read_counts(counts: object) -> tuple[Labels | None, Floats]:
    """Do as `parse_counts`, but keep a default index, by which other arguments are matched."""
    labels, values = read_labelled(counts, "count")
    if len(values) < 2:
        found = f"is only one count ({shown(values[0])})" if len(values) else "are no counts"
        raise InputError(
            f"There {found}. Give at least two categories: for 14 successes in 100, "
            "the counts are 14 and 86."
        )
    refuse_first(values < 0, values, labels, "count", "which is negative. Counts are 0 or more")
    with np.errstate(over="ignore"):
        total = values.sum()
    fractional = values != np.floor(values)
    advice = "which is not a whole number. Give the number of answers in each category"
    for whole, name in (1, "proportions"), (100, "percentages"):
        if abs(total / whole - 1) <= 0.02:
            advice = f"and these look like {name}. Multiply by the sample size to get counts"
    refuse_first(fractional, values, labels, "count", advice)
    if total > MAX_TOTAL:
        raise InputError(
            f"The counts total {shown(total)}, and the limit is {MAX_TOTAL:g}. Use fewer data."
        )
    return labels, values + 0.0  # turns -0.0 into 0.0


def counts_for(counts: object, labels: Labels) -> Floats:
    """Check counts, and put them in the order of ``labels``."""
    return aligned(*read_counts(counts), labels, "count")


def future_answers(m: int) -> int:
    """Check the number of answers to predict."""
    if not (is_number(m) and 1 <= m <= _MOST_ANSWERS and m == int(m)):
        raise InputError(
            f"The number of future answers is {shown(m)}. "
            f"Give a whole number from 1 to {_MOST_ANSWERS:,}."
        )
    return int(m)


def positive_by_label(
    given: object, labels: Iterable[object] | None, noun: str
) -> tuple[Labels, Floats]:
    """Return labels and a positive number for each."""
    if labels is not None and is_indexed(given) and is_default(given.index):
        given = given.to_numpy()  # the labels take the place of a default index
    own, values = read_labelled(given, noun, most=math.inf)
    if len(values) < 2:
        raise InputError(f"The {noun}s are {shown(given)}. Give at least two categories.")
    names = (own or numbered(len(values))) if labels is None else checked_labels(labels)
    values = aligned(own, values, names, noun)
    refuse_first(values <= 0, values, names, noun, "which is not positive. Give a number above 0")
    return names, values


def prior_labels(labels: Iterable[object]) -> Labels:
    """Check the categories that a prior is wanted for."""
    names = checked_labels(labels)
    if len(names) > MAX_CATEGORIES:
        raise InputError(
            f"There are {len(names):,} categories, and the limit is {MAX_CATEGORIES:,}. "
            "Merge the rare ones into one."
        )
    return names


def prior_shapes(prior: object, labels: Labels) -> Floats:
    """Return a shape for each category, from a prior's name, one number or a number for each."""
    if isinstance(prior, str):
        prior = _NAMED_PRIORS.get(prior.strip().lower(), prior)
    prior = repeated(prior, len(labels))
    if isinstance(prior, str) or not isinstance(prior, Iterable):
        raise InputError(
            f"The prior is {shown(prior)}. Give a positive number, one for each category, "
            "'flat' or 'jeffreys'."
        )
    return read_for(prior, labels, "prior value")


def matched_shapes(own: Labels, alpha: Floats, labels: Labels) -> Floats:
    """Order the shapes of a Dirichlet as ``labels``: by position if it was given no labels."""
    is_unlabelled = own == numbered(len(own)) and not isinstance(own, IntegerIndex)
    by_position = is_unlabelled and {*own} != {*labels}
    return aligned(None if by_position else own, alpha, labels, "prior value")


def check_prior(alpha: Floats, names: Labels) -> None:
    """Refuse the shapes of a prior unless they are positive and within the limits."""
    advice = "which is not positive. Use 1 for a flat prior, or 0.5"
    refuse_first(~(alpha > 0), alpha, names, "prior", advice)
    # The slack admits a mean times a size that rounds to just past a limit.
    too_small = alpha < MIN_PRIOR * (1 - 1e-12)
    refuse_first(too_small, alpha, names, "prior", f"below the limit. Use {MIN_PRIOR:g} or more")
    with np.errstate(over="ignore"):
        total = alpha.sum()
    if total > MAX_TOTAL * (1 + 1e-12):
        raise InputError(
            f"The prior totals {shown(total)}, and the limit is {MAX_TOTAL:g}. Use a weaker prior."
        )


def sample_size(size: float) -> float:
    """Check a prior sample size."""
    if not (is_number(size) and 0 < size < 1e308):
        raise InputError(
            f"The prior sample size is {shown(size)}. "
            "Give the positive number of answers that the prior is worth, such as 50."
        )
    return float(size)


def fixed_shares(given: object, labels: Labels) -> Floats:
    """Check the shares of a point hypothesis, and order them as ``labels``."""
    shares = read_for(given, labels, "fixed share")
    check_sum_to_one(shares, labels, "fixed share")
    return shares


def check_sum_to_one(shares: Floats, labels: Labels | None, noun: str) -> None:
    """Refuse shares unless rounding explains their distance from 1: 0.33, 0.33, 0.33 passes."""
    refuse_first(shares < 0, shares, labels, noun, "which is negative. Give a share from 0 to 1")
    total = shares.sum()
    # One decimal is taken at its word: 0.3, 0.3, 0.3 more likely lacks a category.
    decimals = next((n for n in range(2, 7) if np.array_equal(shares.round(n), shares)), 6)
    slack = min(len(shares) * 0.5 * 10.0**-decimals, 0.02)
    if abs(total - 1) > slack + 1e-12:
        remedy = (
            "Write 30% as 0.3" if abs(total - 100) < 2 else "Correct them, or divide by the sum"
        )
        raise InputError(f"The {noun}s sum to {total:.10g}, not 1. {remedy}.")


def share_points(theta: object, size: int) -> Floats:
    """Check that points have a share for each category on their last axis."""
    points = real_array(theta, "theta")
    if points.shape[-1:] != (size,):
        raise InputError(
            f"theta has shape {points.shape}. Put the {size:,} shares on the last axis."
        )
    return points


def summands(categories: Categories, positions: Mapping[str, int]) -> list[int]:
    """Return the positions of the shares in a sum, which must leave some out."""
    chosen = _members(categories, positions)
    if len(chosen) == len(positions):
        raise InputError(
            f"The shares of {listing(positions)} always sum to 1. Leave at least one out."
        )
    return chosen


def partition(
    groups: Mapping[str, Categories], positions: Mapping[str, int]
) -> dict[str, list[int]]:
    """Return the members of each group and each ungrouped category, in order of first member."""
    if not isinstance(groups, Mapping):
        raise InputError(f"The groups are {shown(groups)}. Give a mapping from name to labels.")
    labels = list(positions)
    names = checked_labels(list(groups))
    owners: dict[int, str] = {}
    for name, categories in zip(names, groups.values(), strict=True):
        for position in _members(categories, positions):
            if owners.setdefault(position, name) != name:
                raise InputError(
                    f"{labels[position]!r} is in both {owners[position]!r} and {name!r}. "
                    "Put it in one group."
                )
    if taken := [name for name in names if name in positions and positions[name] not in owners]:
        raise InputError(f"{taken[0]!r} names both a group and a category. Rename the group.")
    parts: dict[str, list[int]] = {}
    for position, label in enumerate(labels):
        parts.setdefault(owners.get(position, label), []).append(position)
    if len(parts) < 2:
        raise InputError(f"The group {names[0]!r} holds every category. Leave at least one out.")
    return parts


def disjoint_pair(
    first: Categories, second: Categories, positions: Mapping[str, int]
) -> tuple[list[int], list[int]]:
    """Return the positions of the two sides of a comparison."""
    one, other = _members(first, positions), _members(second, positions)
    if both := {*one} & {*other}:
        shared = [label for label, position in positions.items() if position in both]
        raise InputError(
            f"Both sides of the comparison hold {listing(shared)}. Compare different categories."
        )
    return one, other


def _members(categories: Categories, positions: Mapping[str, int]) -> list[int]:
    """Return the positions of one or more labels."""
    is_single = isinstance(categories, str) or not isinstance(categories, Iterable)
    names = checked_labels([categories] if is_single else list(categories))
    if not names:
        raise InputError(f"No category is named. Choose from {listing(positions)}.")
    if unknown := [name for name in names if name not in positions]:
        raise InputError(
            f"There is no category {listing(unknown)}. Choose from {listing(positions)}."
        )
    return [positions[name] for name in names]
