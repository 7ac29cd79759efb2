"""Counts, draws and problems from files, and runs saved to them. docs/files.md has the formats."""

from conjucheck.files.count_files import read_counts
from conjucheck.files.counts import Counts
from conjucheck.files.draw_files import read_draws
from conjucheck.files.saved_runs import save_run
from conjucheck.files.trees import stored_run

__all__ = ["Counts", "read_counts", "read_draws", "save_run", "stored_run"]
