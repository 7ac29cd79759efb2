"""Judge draws against an exact posterior of any family. docs/method.md explains the statistics."""
