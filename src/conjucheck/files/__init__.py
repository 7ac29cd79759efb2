"""Counts, draws and problems from files, and runs saved to them. docs/files.md has the formats."""

from conjucheck.files.counts.reading import read_counts
from conjucheck.files.counts.sums import Counts
from conjucheck.files.draws.reading import read_draws
from conjucheck.files.stored.runs import save_run, stored_run

__all__ = ["Counts", "read_counts", "read_draws", "save_run", "stored_run"]
