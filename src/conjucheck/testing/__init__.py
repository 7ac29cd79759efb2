"""Assertions for a sampler's own test suite."""

from conjucheck.testing.assertions import assert_draws, assert_sampler
from conjucheck.testing.conformance import assert_problem
from conjucheck.testing.invariance import assert_invariant

__all__ = ["assert_draws", "assert_invariant", "assert_problem", "assert_sampler"]
