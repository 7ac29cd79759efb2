"""Fit many data sets simulated from the prior, and pool the evidence."""
