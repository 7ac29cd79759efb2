"""Counts and draws from files, and runs saved to them. docs/files.md lists the formats."""

from conjucheck.files.count_files import read_counts
from conjucheck.files.counts import Counts
from conjucheck.files.draw_files import read_draws, read_scalars
from conjucheck.files.netcdf import save_run, stored_problem

__all__ = [
    "Counts",
    "read_counts",
    "read_draws",
    "read_scalars",
    "save_run",
    "stored_problem",
]
