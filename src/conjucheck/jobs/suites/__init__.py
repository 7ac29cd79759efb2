"""Many problems by many samplers, and their comparison with a baseline."""
