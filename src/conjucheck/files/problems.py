"""The former place of `conjucheck.files.stored.problems`."""

from conjucheck.files.stored.problems import load_problem, read_document

__all__ = ["load_problem", "read_document"]
