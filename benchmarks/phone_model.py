"""The phone survey, as a user would write it."""

import pymc as pm

with pm.Model() as model:
    theta = pm.Dirichlet("theta", a=[15, 15, 10, 10])
    pm.Multinomial("y", n=513, p=theta, observed=[180, 230, 62, 41])
