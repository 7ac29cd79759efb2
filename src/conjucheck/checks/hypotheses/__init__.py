"""The tests of the hypothesis that the draws are exact."""
