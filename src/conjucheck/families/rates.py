"""Validate Poisson counts, their exposures and the prior on their rates."""

import numpy as np

from conjucheck.analytic.distributions.gamma import Gamma
from conjucheck.base.arrays import Floats
from conjucheck.base.errors import InputError
from conjucheck.base.labels import Labels, numbered
from conjucheck.base.limits import MAX_CATEGORIES, MAX_SCALE, MAX_TOTAL, MIN_PRIOR
from conjucheck.inputs.arguments import shown
from conjucheck.inputs.data import for_each
from conjucheck.inputs.labelled import read_labelled, refuse_first, repeated


def parse_events(counts: object, entry: str, most: int) -> tuple[Labels, np.ndarray]:
    """Return the labels and the whole counts of at most so many groups or times."""
    own, values = read_labelled(repeated(counts, 1), "count", most, entry)
    labels = own or numbered(len(values))
    if not labels:
        raise InputError(f"There are no counts. Give the number of events for each {entry}.")
    wrong = (values < 0) | (values != np.floor(values))
    refuse_first(wrong, values, labels, "count", "which is no count. Give a whole number from 0")
    if values.sum() > MAX_TOTAL:
        total = shown(values.sum())
        raise InputError(
            f"The counts total {total}, and the limit is {MAX_TOTAL:g}. Use fewer data."
        )
    whole = values.astype(np.int64)
    whole.flags.writeable = False
    return labels, whole


def parse_rates(
    counts: object, exposure: object, shape: object, rate: object
) -> tuple[Labels, np.ndarray, Floats, Gamma]:
    """Return the groups' labels, their whole counts, their exposures and the prior."""
    labels, whole = parse_events(counts, "group", MAX_CATEGORIES)
    exposures = for_each(exposure, labels, "exposure", "group", 1 / MAX_SCALE)
    shapes = for_each(shape, labels, "prior shape", "group", MIN_PRIOR, MAX_TOTAL)
    rates = for_each(rate, labels, "prior rate", "group", 1 / MAX_SCALE)
    return labels, whole, exposures, Gamma(shapes, rates)
