"""PyMC models. Importing any module here loads PyMC."""
