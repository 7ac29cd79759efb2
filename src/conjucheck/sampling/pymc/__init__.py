"""PyMC's samplers. Importing any module here loads PyMC."""
