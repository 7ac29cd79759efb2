"""The former place of a name in `conjucheck.inputs.draws.pairing`."""

from conjucheck.inputs.draws.pairing import plain_or_labelled

__all__ = ["plain_or_labelled"]
