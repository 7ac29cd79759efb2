"""Posteriors that are normal given a scale, over which they are integrated."""
