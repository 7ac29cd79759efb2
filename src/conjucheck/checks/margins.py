"""Moved to `conjucheck.checks.verdict.margins`."""

from conjucheck.checks.verdict.margins import CONFIDENCE as CONFIDENCE
