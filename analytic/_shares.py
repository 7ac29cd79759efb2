"""Validate shares that a person typed."""

import numpy as np

from conjucheck.errors import InputError

from ._labelled import Labels, refuse_first
from ._types import Array


def check_sum_to_one(shares: Array, labels: Labels | None, noun: str) -> None:
    """Refuse shares unless rounding explains their distance from 1: 0.33, 0.33, 0.33 passes."""
    refuse_first(shares < 0, shares, labels, noun, "which is negative. Give a share from 0 to 1")
    total = shares.sum()
    # One decimal is taken at its word: 0.3, 0.3, 0.3 more likely lacks a category.
    decimals = next((n for n in range(2, 7) if np.array_equal(shares.round(n), shares)), 6)
    slack = min(len(shares) * 0.5 * 10.0**-decimals, 0.02)
    if abs(total - 1) > slack + 1e-12:
        mend = "Write 30% as 0.3" if abs(total - 100) < 2 else "Correct them, or divide by the sum"
        raise InputError(f"The {noun}s sum to {total:.10g}, not 1. {mend}.")
