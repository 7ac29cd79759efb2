"""Moved to `conjucheck.inputs.indexes`."""

from conjucheck.inputs.indexes import as_pandas as as_pandas
