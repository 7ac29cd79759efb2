"""Roots, quadrature, interpolation and special functions."""
