"""The Dirichlet distribution, and what follows from it."""
