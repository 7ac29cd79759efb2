"""Moved to `conjucheck.sampling.workers.dispatch`."""

from conjucheck.sampling.workers.dispatch import refuse_parameters, vet

__all__ = ["refuse_parameters", "vet"]
