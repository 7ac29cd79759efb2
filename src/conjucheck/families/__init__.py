"""The models whose posterior is exact. Each joins its closed form to its PyMC model."""
