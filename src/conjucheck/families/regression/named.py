"""The named regressions."""

from functools import partial

import numpy as np

from conjucheck.families.named import NamedProblem, Theme
from conjucheck.families.regression.priors import NormalInverseGamma
from conjucheck.families.regression.problem import LinearRegression

# Hoff, A First Course in Bayesian Statistical Methods, section 5.3: wing lengths in millimetres.
_WINGS = [1.64, 1.70, 1.72, 1.74, 1.82, 1.82, 1.82, 1.90, 2.08]
# Hald, Statistical Theory with Engineering Applications (1952): the percentages of four ingredients
# of Portland cement, which nearly sum to 100, and the heat given off as it sets.
CEMENT = {
    "x1": [7, 1, 11, 11, 7, 11, 3, 1, 2, 21, 1, 11, 10],
    "x2": [26, 29, 56, 31, 52, 55, 71, 31, 54, 47, 40, 66, 68],
    "x3": [6, 15, 8, 8, 6, 9, 17, 22, 18, 4, 23, 9, 8],
    "x4": [60, 52, 20, 47, 33, 22, 6, 44, 22, 26, 34, 12, 12],
}
_HEAT = [78.5, 74.3, 104.3, 87.6, 95.9, 109.2, 102.7, 72.5, 93.1, 115.9, 83.8, 113.3, 109.4]
_CEMENT_PRIOR = {
    "beta": {"name": "norm", "parameters": {"loc": 0, "scale": 100}},
    "sigma": {"name": "halfnorm", "parameters": {"scale": 10}},
}
# Longley (1967), as in NIST's Statistical Reference Datasets: employment in the United States.
_ECONOMY = "deflator", "gnp", "unemployed", "armed_forces", "population", "year"
_LONGLEY = [
    (60323, 83.0, 234289, 2356, 1590, 107608, 1947),
    (61122, 88.5, 259426, 2325, 1456, 108632, 1948),
    (60171, 88.2, 258054, 3682, 1616, 109773, 1949),
    (61187, 89.5, 284599, 3351, 1650, 110929, 1950),
    (63221, 96.2, 328975, 2099, 3099, 112075, 1951),
    (63639, 98.1, 346999, 1932, 3594, 113270, 1952),
    (64989, 99.0, 365385, 1870, 3547, 115094, 1953),
    (63761, 100.0, 363112, 3578, 3350, 116219, 1954),
    (66019, 101.2, 397469, 2904, 3048, 117388, 1955),
    (67857, 104.6, 419180, 2822, 2857, 118734, 1956),
    (68169, 108.4, 442769, 2936, 2798, 120445, 1957),
    (66513, 110.8, 444546, 4681, 2637, 121950, 1958),
    (68655, 112.6, 482704, 3813, 2552, 123366, 1959),
    (69564, 114.2, 502601, 3931, 2514, 125368, 1960),
    (69331, 115.7, 518173, 4806, 2572, 127852, 1961),
    (70551, 116.9, 554894, 4007, 2827, 130081, 1962),
]


def _longley() -> LinearRegression:
    employed, *columns = np.transpose(_LONGLEY)
    predictors = dict(zip(_ECONOMY, columns, strict=True))
    return LinearRegression({"intercept": np.ones(len(employed)), **predictors}, employed)


NAMED = {
    "midges": NamedProblem(
        partial(
            LinearRegression,
            {"intercept": np.ones(len(_WINGS))},
            _WINGS,
            NormalInverseGamma(1.9, 1, 0.5, 0.005),
        ),
        Theme.EASY,
        "a normal mean with an unknown variance",
    ),
    "cement": NamedProblem(
        partial(
            LinearRegression, {"intercept": np.ones(len(_HEAT)), **CEMENT}, _HEAT, _CEMENT_PRIOR
        ),
        Theme.SCALE,
        "a regression with nearly collinear predictors",
    ),
    "longley": NamedProblem(
        _longley, Theme.SCALE, "a regression with a condition number of 5e9", on_request=True
    ),
}
