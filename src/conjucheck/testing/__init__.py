"""Assertions for a sampler's own test suite."""

from conjucheck.testing.assertions import assert_draws, assert_sampler
from conjucheck.testing.invariance import assert_invariant

__all__ = ["assert_draws", "assert_invariant", "assert_sampler"]
