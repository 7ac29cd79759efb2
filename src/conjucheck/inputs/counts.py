"""Validate observed counts."""

import numpy as np

from conjucheck.base.arrays import Floats
from conjucheck.base.errors import InputError
from conjucheck.base.labels import Labels
from conjucheck.base.limits import MAX_TOTAL
from conjucheck.inputs.arguments import shown
from conjucheck.inputs.indexed import DefaultIndex
from conjucheck.inputs.labelled import aligned, read_labelled, refuse_first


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
