"""Counts, draws and problems from files, and runs saved to them. docs/files.md has the formats."""

from conjucheck.files.count_files import read_counts
from conjucheck.files.counts import Counts
from conjucheck.files.draw_files import read_draws
from conjucheck.files.netcdf import save_run, saved_problem

__all__ = ["Counts", "read_counts", "read_draws", "save_run", "saved_problem"]
