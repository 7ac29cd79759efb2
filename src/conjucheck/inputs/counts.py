"""Moved to `conjucheck.inputs.categories`."""

from conjucheck.inputs.categories import read_counts as read_counts
