"""Vectors that the draws or the model hold in pieces."""

import numpy as np
import pandas as pd
import pymc as pm
import pytest
import xarray as xr
from scipy import stats

import conjucheck as cc
from conjucheck.cli.parsing import renaming
from conjucheck.inputs.draws.selection import Selection
from conjucheck.inputs.draws.sources import draws_in

TERMS = ("Intercept", "dose", "site[b]")
VARIABLES = [cc.Variable("beta", {"predictor": TERMS}), cc.Variable("sigma")]
VALUES = np.arange(40.0).reshape(2, 5, 4)
A, B, C, SIGMA = np.moveaxis(VALUES, 2, 0)
DIMS = ("chain", "draw")


def frame(arrays):
    return pd.DataFrame({name: each.ravel() for name, each in arrays.items()}).assign(
        chain=np.repeat([1, 2], 5)
    )


def dataset(arrays):
    return xr.Dataset({name: (DIMS, each) for name, each in arrays.items()})


def read(source, var_name=None):
    return draws_in(source, Selection(VARIABLES, var_name)).values


@pytest.mark.parametrize("kind", [dict, frame, dataset])
@pytest.mark.parametrize(
    "arrays",
    [
        pytest.param({"siteb": C, "dose": B, "(Intercept)": A}, id="rstanarm"),
        pytest.param({"Intercept": -A, "b_Intercept": A, "b_dose": B, "b_siteb": C}, id="brms"),
        pytest.param({"beta[2]": B, "beta[1]": A, "beta[3]": C}, id="Stan"),
    ],
)
def test_a_variable_for_each_coefficient(kind, arrays):
    assert np.array_equal(read(kind(arrays | {"sigma": SIGMA})), VALUES)


def test_bambi_keeps_a_factor_in_one_variable():
    posterior = dataset({"sigma": SIGMA, "dose": B, "Intercept": A})
    posterior["site"] = xr.DataArray(C[..., None], {"site_dim": ["b"]}, (*DIMS, "site_dim"))
    draws = draws_in(xr.DataTree.from_dict({"posterior": posterior}), Selection(VARIABLES))
    assert np.array_equal(draws.values, VALUES)
    assert "were taken as the entries of 'beta'" in draws.notes[0]


@pytest.mark.parametrize(
    ("source", "pieces"),
    [
        ({"c": C, "b": B, "a": A}, ["a", "b", "c"]),
        ({"a": A, "b": VALUES[..., 1:3]}, ["a", "b"]),
        ({"const": A, "dose": B, "site[b]": C}, {"Intercept": "const"}),
        (frame({"b.2": C, "b.1": B, "a": A}), ["a", "b"]),
        (frame({"b.2": B, "b.1": C, "a": A}), renaming(["a, b[2],b[1]"])),
    ],
)
def test_var_name_joins_pieces(source, pieces):
    source = source.copy()
    source["s"] = SIGMA if isinstance(source, dict) else SIGMA.ravel()
    assert np.array_equal(read(source, {"beta": pieces, "sigma": "s"}), VALUES)


def test_pieces_of_one_chain():
    source = {"a": A[0], "b": VALUES[0, :, 1:3], "sigma": SIGMA[0]}
    assert np.array_equal(read(source, {"beta": ["a", "b"]}), VALUES[:1])


@pytest.mark.parametrize(
    ("pieces", "cause"),
    [
        (["a", "b"], "have 2 entries, but 'beta' has 3"),
        (["a", "b", "typo"], "no variable 'typo'"),
        (["a", "b", "b"], "two things"),
        (["a", "b", "sigma"], "two things"),
        ({"slope": "b"}, "Use those labels"),
        ({"a", "b", "c"}, "a name of its own"),
    ],
)
def test_pieces_that_do_not_make_the_vector(pieces, cause):
    with pytest.raises(cc.InputError, match=cause):
        read(frame({"a": A, "b": B, "c": C, "sigma": SIGMA}), {"beta": pieces})


@pytest.mark.parametrize(
    ("names", "var_name", "matches"),
    [
        (["Intercept", "dose"], None, True),
        (["a", "b"], {"beta": ["a", "b"]}, True),
        (["a", "b"], {"beta": ["b", "a"]}, False),
    ],
)
def test_a_model_with_a_variable_for_each_coefficient(names, var_name, matches):
    dose, y = np.array([0, 1, 2, 4.0]), [1, 2.5, 2, 5.5]
    prior = {"beta": stats.norm(0, 10), "sigma": stats.halfnorm(scale=5)}
    line = cc.LinearRegression({"Intercept": np.ones(4), "dose": dose}, y, prior)
    with pm.Model() as model:
        intercept, slope = (pm.Normal(name, 0, 10) for name in names)
        pm.Normal("y", intercept + slope * dose, pm.HalfNormal("sigma", 5), observed=y)
    assert cc.check_model(model, line, var_name).matches is matches


def test_a_labelled_piece_keeps_to_its_labels():
    source = frame({"a": A, "b[site[b]]": C, "b[dose]": B, "sigma": SIGMA})
    assert np.array_equal(read(source, {"beta": ["a", "b"]}), VALUES)
    with pytest.raises(cc.InputError, match="would stand for"):
        read(source, {"beta": ["b", "a"]})


@pytest.mark.parametrize(
    ("own", "headings"),
    [
        (("3", "1", "2"), ["beta[3]", "beta[1]", "beta[2]"]),
        (("Intercept", "beta2", "beta1"), ["Intercept", "beta2", "beta1"]),
        (("Intercept", "g[T.b]", "g[T.c]"), ["Intercept", "g[b]", "g[c]"]),
    ],
)
def test_labels_that_look_like_indices(own, headings):
    source = frame(dict(zip([*headings, "sigma"], (A, B, C, SIGMA), strict=True)))
    wanted = Selection([cc.Variable("beta", {"predictor": own}), cc.Variable("sigma")])
    assert np.array_equal(draws_in(source, wanted).values, VALUES)


def test_one_share_for_each_group():
    theta = cc.Variable("theta", {"group": ("A", "B"), "answer": ("yes", "no")}, simplex=True)
    draws = draws_in({"pA": A / 64, "pB": B / 64}, Selection([theta], ["pA", "pB"]))
    assert np.array_equal(64 * draws.values, np.stack([A, 64 - A, B, 64 - B], axis=2))
