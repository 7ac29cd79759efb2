"""The Stan program of each family, with its data. Nothing here needs Stan."""

from collections.abc import Mapping
from importlib.resources import files
from string import Template
from typing import Any

import numpy as np

from conjucheck.base.documents import Document
from conjucheck.base.errors import UnsupportedError
from conjucheck.core.abilities import StanModel
from conjucheck.core.scale_laws import SCALE_LAWS

_LARGEST_INTEGER = 2**31 - 1


def dirichlet(counts: np.ndarray, prior: np.ndarray) -> StanModel:
    """Return the model of one list of counts, or of a table."""
    _require_small(counts.sum(axis=-1))
    if counts.ndim == 1:
        return _model("dirichlet_multinomial", K=len(counts), counts=counts, prior=prior)
    return _model("dirichlet_table", G=len(counts), K=counts.shape[1], counts=counts, prior=prior)


def dirichlet_mixture(counts: np.ndarray, priors: np.ndarray, weights: np.ndarray) -> StanModel:
    """Return the model of counts under a mixture prior."""
    _require_small(counts.sum())
    sizes = {"M": len(weights), "K": len(counts)}
    return _model("dirichlet_mixture", **sizes, counts=counts, priors=priors, weights=weights)


def gamma_poisson(data: Mapping[str, np.ndarray]) -> StanModel:
    """Return the model of Poisson rates."""
    _require_small(data["counts"])
    return _model("gamma_poisson", G=len(data["counts"]), **data)


def regression(predictors: np.ndarray, y: np.ndarray, kind: str, prior: Any) -> StanModel:
    """Return the regression with a "reference", a "conjugate" or an "independent" prior."""
    model = _model(f"regression_{kind}", N=len(y), P=predictors.shape[1], X=predictors, y=y)
    if kind == "conjugate":
        return model._replace(data={**model.data, **{f"prior_{key}": prior[key] for key in prior}})
    return _with_priors(model, prior, "beta", "sigma") if kind == "independent" else model


def hierarchical(y: np.ndarray, se: np.ndarray, prior: Document, centred: bool) -> StanModel:
    """Return the hierarchical model, in either form."""
    name = "hierarchical_centred" if centred else "hierarchical_non_centred"
    return _with_priors(_model(name, J=len(y), y=y, se=se), prior, "mu", "tau")


def normal_wishart(
    x: np.ndarray, mean: np.ndarray, size: float, dof: float, scatter: np.ndarray
) -> StanModel:
    """Return the model of a multivariate normal."""
    prior = {"prior_mean": mean, "prior_size": size, "dof": dof, "scatter": scatter}
    return _model("normal_wishart", N=len(x), P=len(mean), x=x, **prior)


def change_point(counts: np.ndarray, shape: float, rate: float) -> StanModel:
    """Return the model of a change point."""
    prior = {"prior_shape": shape, "prior_rate": rate}
    return _model("change_point", N=len(counts), counts=counts.astype(float), **prior)


def pareto_uniform(y: np.ndarray, shape: float, scale: float) -> StanModel:
    """Return the model of a uniform distribution's upper end."""
    model = _model("pareto_uniform", N=len(y), y=y, prior_shape=shape, prior_scale=scale)
    return model._replace(names={"upper": "upper_end"})


def _model(name: str, **data: object) -> StanModel:
    return StanModel((files("conjucheck.models") / f"{name}.stan").read_text("utf-8"), data)


def _with_priors(model: StanModel, priors: Document, location: str, scale: str) -> StanModel:
    """Write the kind of the scale's prior into the program, and put all numbers in the data."""
    normal = priors[location]["parameters"]
    law = SCALE_LAWS[priors[scale]["name"]]
    own = {f"{scale}_{key}": value for key, value in priors[scale]["parameters"].items()}
    program = Template(model.program).substitute(
        scale_data="\n  ".join(f"real<lower=0> {name};" for name in own),
        scale_bounds=law.stan_bounds.format(scale),
        scale_prior=law.stan.format(scale),
    )
    own |= {f"{location}_mean": normal["loc"], f"{location}_sd": normal["scale"]}
    return StanModel(program, {**model.data, **own})


def _require_small(counts: np.ndarray) -> None:
    if counts.max() > _LARGEST_INTEGER:
        raise UnsupportedError(
            f"Stan's integers end at {_LARGEST_INTEGER:,}, and these counts reach "
            f"{counts.max():,}. Use a problem with fewer data."
        )
