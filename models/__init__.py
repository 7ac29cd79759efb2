"""PyMC models and samplers."""
