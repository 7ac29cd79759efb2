"""Differences and ratios of shares, and which of several is the largest."""
