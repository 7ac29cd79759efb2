"""Normal linear regression."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import pymc as pm
from pytensor.graph import clone_replace

from conjucheck.models.priors import variable


def linear_regression(
    predictors: np.ndarray, response: np.ndarray, labels: Sequence[str], kind: str, prior: Any
) -> pm.Model:
    """Return the model, with a "reference", a "conjugate" or an "independent" prior."""
    with pm.Model(coords={"predictor": list(labels)}) as model:
        if kind == "independent":
            beta, sigma = variable("beta", prior, dims="predictor"), variable("sigma", prior)
        elif kind == "conjugate":
            root = clone_replace(_root_of_inverse_gamma(prior["shape"], prior["scale"]))
            sigma = model.register_rv(root, "sigma", transform=pm.distributions.transforms.log)
            factor = np.linalg.cholesky(prior["covariance"])
            beta = pm.MvNormal("beta", prior["mean"], chol=sigma * factor, dims="predictor")
        else:
            beta, sigma = pm.Flat("beta", dims="predictor"), pm.HalfFlat("sigma")
            pm.Potential("reference", -pm.math.log(sigma))
        mean = pm.Data("X", predictors) @ beta
        pm.Normal("response", mean, sigma, observed=pm.Data("y", response))
    return model


@cache  # PyMC keeps a class for each CustomDist for good, and every fit builds a model
def _root_of_inverse_gamma(shape: float, scale: float) -> Any:
    def dist(shape: Any, scale: Any, size: Any) -> Any:
        return pm.math.sqrt(pm.InverseGamma.dist(shape, scale, size=size))

    return pm.CustomDist.dist(np.array(shape), np.array(scale), dist=dist)
