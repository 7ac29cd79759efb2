"""Moved to `conjucheck.jobs.checking`."""

from conjucheck.jobs.checking import compare as compare
