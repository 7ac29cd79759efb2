"""Draws from files, with a module for each format. `reading.read_draws` is the way in."""
