"""The priors that a scale may have, by SciPy's names, and how each is written in each language."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np


class ScaleLaw(NamedTuple):
    """One prior. Its functions take the module that they need, and SciPy's parameters by name.

    So the table imports neither, and a model still knows nothing of the exact answer.

    Attributes
    ----------
    exact : callable
        Builds it from ``conjucheck.analytic.integrated.scale_priors``.
    pymc : callable
        Adds a variable of the given name to the current model.
    stan, stan_bounds : str
        In terms of data that are named after the variable, ``{0}``, and SciPy's parameters.
    shape : str
        SciPy's name for its shape parameter, if it has one.
    has_loc : bool
        Whether it may start above 0.
    """

    exact: Callable[..., Any]
    pymc: Callable[..., Any]
    stan: str
    stan_bounds: str = "lower=0"
    shape: str = ""
    largest_shape: float = 1e8
    has_loc: bool = False


SCALE_LAWS = {
    "halfnorm": ScaleLaw(
        lambda priors, scale: priors.PowerOfGamma(0.5, 2, scale * math.sqrt(2)),
        lambda pm, name, scale: pm.HalfNormal(name, scale),
        "normal(0, {0}_scale)",
    ),
    "halfcauchy": ScaleLaw(
        lambda priors, scale: priors.HalfCauchy(scale),
        lambda pm, name, scale: pm.HalfCauchy(name, scale),
        "cauchy(0, {0}_scale)",
    ),
    "expon": ScaleLaw(
        lambda priors, scale: priors.PowerOfGamma(1, 1, scale),
        lambda pm, name, scale: pm.Exponential(name, 1 / scale),
        "exponential(1 / {0}_scale)",
    ),
    "gamma": ScaleLaw(
        lambda priors, a, scale: priors.PowerOfGamma(a, 1, scale),
        lambda pm, name, a, scale: pm.Gamma(name, a, 1 / scale),
        "gamma({0}_a, 1 / {0}_scale)",
        shape="a",
    ),
    "invgamma": ScaleLaw(
        lambda priors, a, scale: priors.PowerOfGamma(a, -1, scale),
        lambda pm, name, a, scale: pm.InverseGamma(name, a, scale),
        "inv_gamma({0}_a, {0}_scale)",
        shape="a",
    ),
    "lognorm": ScaleLaw(
        lambda priors, s, scale: priors.LogNormal(s, scale),
        lambda pm, name, s, scale: pm.LogNormal(name, np.log(scale), s),
        "lognormal(log({0}_scale), {0}_s)",
        shape="s",
        largest_shape=5.0,  # the moments of a wider one lie beyond the range of the quadrature
    ),
    "uniform": ScaleLaw(
        lambda priors, loc, scale: priors.Uniform(loc, loc + scale),
        lambda pm, name, loc, scale: pm.Uniform(name, loc, loc + scale),
        "uniform({0}_loc, {0}_loc + {0}_scale)",
        stan_bounds="lower={0}_loc, upper={0}_loc + {0}_scale",
        has_loc=True,
    ),
}
