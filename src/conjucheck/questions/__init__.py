"""Questions about the entries of any exact posterior. Start at `posing.posed`.

docs/questions.md says which answers are exact.
"""
