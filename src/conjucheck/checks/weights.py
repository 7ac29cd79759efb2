"""Moved to `conjucheck.checks.worth.weights`."""

from conjucheck.checks.worth.weights import resampled as resampled
