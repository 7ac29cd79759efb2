"""Run named samplers and the user's own, here or in worker processes."""
