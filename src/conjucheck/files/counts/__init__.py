"""Counts from tables. `reading.read_counts` is the way in."""
