"""The protocols: what a problem, a posterior, a variable and a fault are."""
