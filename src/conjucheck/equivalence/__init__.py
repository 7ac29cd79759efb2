"""Whether two densities give their shared variables one posterior. Start at `comparison.compared`.

docs/comparing-models.md explains the method.
"""
