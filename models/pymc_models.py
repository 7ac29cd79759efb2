"""The PyMC model of each family.

Counts go in as floats, because PyMC wraps integer data around at 2**31. Parameters go in as arrays,
because PyTensor works with a small Python number in float32.
"""

import math
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
import pymc as pm
from numpy.typing import ArrayLike
from pymc.distributions.transforms import log
from pytensor.graph import clone_replace
from pytensor.tensor import TensorVariable
from scipy.special import multigammaln

from conjucheck.base.documents import Document
from conjucheck.core.scale_laws import SCALE_LAWS


def dirichlet_multinomial(
    counts: ArrayLike, prior: ArrayLike, coords: Mapping[str, Sequence[str]]
) -> pm.Model:
    """Return the model, with the shares as ``theta`` and the data as ``counts`` and ``prior``."""
    dims = tuple(coords)
    with pm.Model(coords=coords) as model:
        y = pm.Data("counts", np.array(counts, dtype=float), dims=dims)
        alpha = pm.Data("prior", np.array(prior, dtype=float), dims=dims)
        theta = pm.Dirichlet("theta", a=alpha, dims=dims)
        pm.Multinomial("y", n=y.sum(axis=-1), p=theta, observed=y, dims=dims)
    return model


def dirichlet_mixture(
    counts: np.ndarray, priors: np.ndarray, weights: np.ndarray, categories: Sequence[str]
) -> pm.Model:
    """Return the model of counts under a mixture prior, with the shares as ``theta``."""
    with pm.Model(coords={"category": list(categories)}) as model:
        y = pm.Data("counts", counts.astype(float), dims="category")
        theta = pm.Mixture("theta", weights, pm.Dirichlet.dist(priors), dims="category")
        pm.Multinomial("y", n=y.sum(), p=theta, observed=y, dims="category")
    return model


def gamma_poisson(data: Mapping[str, np.ndarray], groups: Sequence[str]) -> pm.Model:
    """Return the model, with a ``rate`` for each group."""
    with pm.Model(coords={"group": list(groups)}) as model:
        given = {name: pm.Data(name, data[name].astype(float), dims="group") for name in data}
        rate = pm.Gamma("rate", alpha=given["prior_shape"], beta=given["prior_rate"], dims="group")
        pm.Poisson("y", mu=rate * given["exposure"], observed=given["counts"], dims="group")
    return model


def poisson_change_point(counts: np.ndarray, shape: float, rate: float) -> pm.Model:
    """Return the model, with ``change`` and a ``rate`` for each period."""
    with pm.Model(coords={"period": ["before", "after"]}) as model:
        change = pm.DiscreteUniform("change", 1, len(counts) - 1)
        rates = pm.Gamma("rate", np.array(shape), np.array(rate), dims="period")
        mean = pm.math.where(np.arange(len(counts)) < change, rates[0], rates[1])
        pm.Poisson("y", mean, observed=pm.Data("counts", counts.astype(float)))
    return model


def pareto_uniform(observations: np.ndarray, shape: float, scale: float) -> pm.Model:
    """Return the model. It samples the log of ``upper``, so the data put a wall in its way."""
    with pm.Model() as model:
        y = pm.Data("y", observations)
        start = 3 * observations.max(initial=scale)  # clear of the wall, even after jitter
        prior = np.array(shape), np.array(scale)
        upper = pm.Pareto("upper", *prior, default_transform=log, initval=start)
        pm.Uniform("observations", 0, upper, observed=y)
    return model


def normal_wishart(
    x: np.ndarray,
    labels: Sequence[str],
    mean: np.ndarray,
    size: float,
    dof: float,
    scatter: np.ndarray,
) -> pm.Model:
    """Return the model, with ``mu`` and ``precision``."""
    whole = math.ceil(dof)
    with pm.Model(coords=dict.fromkeys(["feature", "row", "column"], tuple(labels))) as model:
        precision = pm.Wishart("precision", whole, np.linalg.inv(scatter), dims=("row", "column"))
        mu = pm.MvNormal("mu", mean, tau=size * precision, dims="feature")
        pm.MvNormal("rows", mu, tau=precision, observed=pm.Data("x", x))
        if whole != dof:  # pm.Wishart would cut the fraction off without a word
            constant = multigammaln(whole / 2, len(mean)) - multigammaln(dof / 2, len(mean))
            logdet = pm.math.logdet(precision) + np.linalg.slogdet(scatter / 2)[1]
            pm.Potential("fraction of dof", (dof - whole) / 2 * logdet + constant)
    return model


def hierarchical_normal(
    y: np.ndarray, se: np.ndarray, groups: Sequence[str], prior: Document, centred: bool
) -> pm.Model:
    """Return the model, in the centred or the non-centred form."""
    with pm.Model(coords={"group": list(groups)}) as model:
        mu = _normal("mu", prior)
        tau = _scale("tau", prior)
        if centred:
            theta = pm.Normal("theta", mu, tau, dims="group")
        else:
            theta = pm.Deterministic("theta", mu + tau * pm.Normal("z", dims="group"), dims="group")
        pm.Normal("estimate", theta, pm.Data("se", se), observed=pm.Data("y", y), dims="group")
    return model


def linear_regression(
    predictors: np.ndarray, response: np.ndarray, labels: Sequence[str], kind: str, prior: Any
) -> pm.Model:
    """Return the model, with a "reference", a "conjugate" or an "independent" prior."""
    with pm.Model(coords={"predictor": list(labels)}) as model:
        if kind == "independent":
            beta = _normal("beta", prior, dims="predictor")
            sigma = _scale("sigma", prior)
        elif kind == "conjugate":
            root = clone_replace(_root_of_inverse_gamma(prior["shape"], prior["scale"]))
            sigma = model.register_rv(root, "sigma", transform=log)
            factor = np.linalg.cholesky(prior["covariance"])
            beta = pm.MvNormal("beta", prior["mean"], chol=sigma * factor, dims="predictor")
        else:
            beta = pm.Flat("beta", dims="predictor")
            sigma = pm.HalfFlat("sigma")
            pm.Potential("reference", -pm.math.log(sigma))
        mean = pm.Data("X", predictors) @ beta
        pm.Normal("response", mean, sigma, observed=pm.Data("y", response))
    return model


@cache  # PyMC keeps a class for each CustomDist for good, and every fit builds a model
def _root_of_inverse_gamma(shape: float, scale: float) -> TensorVariable:
    def dist(shape: TensorVariable, scale: TensorVariable, size: TensorVariable) -> TensorVariable:
        return pm.math.sqrt(pm.InverseGamma.dist(shape, scale, size=size))

    return pm.CustomDist.dist(np.array(shape), np.array(scale), dist=dist)


def _normal(name: str, priors: Document, dims: str | None = None) -> TensorVariable:
    given = _parameters(priors[name])
    return pm.Normal(name, given["loc"], given["scale"], dims=dims)


def _scale(name: str, priors: Document) -> TensorVariable:
    return SCALE_LAWS[priors[name]["name"]].pymc(pm, name, **_parameters(priors[name]))


def _parameters(prior: Document) -> dict[str, np.ndarray]:
    return {key: np.array(value, float) for key, value in prior["parameters"].items()}
