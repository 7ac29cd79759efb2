"""Posteriors that are normal given a few coordinates, over which they are integrated."""
