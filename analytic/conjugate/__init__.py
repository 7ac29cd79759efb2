"""Posteriors that have a closed form."""
