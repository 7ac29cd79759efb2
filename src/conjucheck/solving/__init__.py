"""A log density in, an exact posterior out. `solver.solve_density` tells the story."""
