"""Run samplers and check what they return."""
