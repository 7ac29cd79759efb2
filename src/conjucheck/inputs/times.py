"""Moved to `conjucheck.inputs.data`."""

from conjucheck.inputs.data import first_gap as first_gap
from conjucheck.inputs.data import require_order_of_time as require_order_of_time
