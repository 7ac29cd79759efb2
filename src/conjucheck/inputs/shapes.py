"""Validate the shapes and shares that define a Dirichlet or a hypothesis."""

import math
from collections.abc import Iterable

import numpy as np

from conjucheck.base.arrays import Floats
from conjucheck.base.errors import InputError
from conjucheck.base.labels import Labels, numbered
from conjucheck.inputs.arguments import is_number, shown
from conjucheck.inputs.labelled import aligned, checked_labels, read_labelled, refuse_first


def positive_by_label(
    given: object, labels: Iterable[object] | None, noun: str
) -> tuple[Labels, Floats]:
    """Return labels and a positive number for each."""
    own, values = read_labelled(given, noun, most=math.inf)
    if len(values) < 2:
        raise InputError(f"The {noun}s are {shown(given)}. Give at least two categories.")
    names = (own or numbered(len(values))) if labels is None else checked_labels(labels)
    values = aligned(own, values, names, noun)
    refuse_first(values <= 0, values, names, noun, "which is not positive. Give a number above 0")
    return names, values


def matched_shapes(own: Labels, alpha: Floats, labels: Labels) -> Floats:
    """Order the shapes of a Dirichlet as ``labels``: by position if it has only default labels."""
    by_position = own == numbered(len(own)) and {*own} != {*labels}
    return aligned(None if by_position else own, alpha, labels, "prior value")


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
    shares = aligned(*read_labelled(given, "fixed share"), labels, "fixed share")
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
