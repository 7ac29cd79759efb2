"""PyMC models of the problems, and PyMC's samplers. Nothing here can read the exact answer."""
