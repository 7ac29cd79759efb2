"""Judge draws by their model's density alone. Start at `assessment.assess_conditionally`.

docs/conditional.md explains the statistics.
"""
