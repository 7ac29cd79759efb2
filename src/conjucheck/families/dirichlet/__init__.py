"""Multinomial counts with a Dirichlet prior."""
