"""Moved to `conjucheck.checks.hypotheses.battery`."""

from conjucheck.checks.hypotheses.battery import Battery as Battery
