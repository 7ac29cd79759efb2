"""How much a run is worth: its error bars, copies and weights, and what it may hide."""
