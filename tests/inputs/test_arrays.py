import numpy as np
import pandas as pd
import pytest
import xarray as xr

import conjucheck as cc


def labelled(values, labels):
    theta = xr.DataArray(values, dims=("chain", "draw", "k"), coords={"k": labels})
    return xr.DataTree.from_dict({"posterior": xr.Dataset({"theta": theta})})


def test_labelled_draws_are_matched_by_label(nuts_draws, phones):
    tree = labelled(nuts_draws[..., ::-1], [label.upper() for label in phones.labels[::-1]])
    frame = pd.DataFrame(nuts_draws[0], columns=phones.labels).iloc[:, ::-1]
    np.testing.assert_array_equal(cc.check(tree, phones).draws, nuts_draws)
    np.testing.assert_array_equal(cc.check(tree.posterior["theta"].T, phones).draws, nuts_draws)
    np.testing.assert_array_equal(cc.check(frame, phones).draws, nuts_draws[:1])


def test_other_labels_are_refused(nuts_draws, phones):
    with pytest.raises(cc.InputError, match=r"'a'.*'iPhone'"):
        cc.check(labelled(nuts_draws, list("abcd")), phones)


def test_a_single_variable_serves_for_two_categories(rng):
    problem, yes = cc.named_problem("binomial"), rng.beta(18, 92, (4, 1000))
    assert cc.check(yes, problem).verdict == "pass"
    assert cc.check({"p": yes.round(5)}, problem, var_name="p").verdict == "pass"
    assert cc.check(labelled(1 - yes[..., None], ["NO"]), problem).verdict == "pass"
    assert cc.check(1 - yes, problem).verdict == "fail"


@pytest.mark.parametrize(
    "draws",
    [np.ones((4, 100, 3)), np.ones((4, 100)), np.ones((2, 2, 9, 4)), np.ones((4, 0, 4)), [], None],
)
def test_a_wrong_shape_is_bad_input(draws, phones):
    with pytest.raises(cc.InputError, match=r"\(chain, draw, "):
        cc.check(draws, phones)


def test_a_missing_variable_lists_those_there_are(nuts_draws, phones):
    with pytest.raises(cc.InputError, match=r"no variable 'theta'.*'p'"):
        cc.check({"p": nuts_draws}, phones)


@pytest.mark.parametrize(
    ("spoil", "cause"), [(np.float16, "float16"), (lambda x: np.ma.masked_less(x, 0.07), "masked")]
)
def test_arrays_that_would_be_misjudged_are_refused(phones, nuts_draws, spoil, cause):
    with pytest.raises(cc.InputError, match=cause):
        cc.check(spoil(nuts_draws), phones)


@pytest.mark.parametrize("dims", [("draw", "k"), ("k", "draw"), ("sample", "k"), ("row", "k")])
def test_the_labels_of_a_two_dimensional_array_count(dims, nuts_draws, phones):
    def array(values):
        backwards = {"k": list(phones.labels[::-1])}
        return xr.DataArray(values.T if dims[0] == "k" else values, backwards, dims)

    np.testing.assert_array_equal(
        cc.check(array(nuts_draws[0, :, ::-1]), phones).draws, nuts_draws[:1]
    )
    assert cc.check(array(nuts_draws[0]), phones).verdict == "fail"


def test_draws_stacked_by_arviz_get_their_chains_back(nuts_draws, phones):
    stacked = (
        labelled(nuts_draws, list(phones.labels)).posterior["theta"].stack(sample=("chain", "draw"))
    )
    np.testing.assert_array_equal(cc.check(stacked, phones).draws, nuts_draws)


def test_labels_that_are_numbers_are_matched_as_labels(rng):
    problem = cc.DirichletMultinomial({2: 50, 0: 5, 1: 20})
    by_number = rng.dirichlet([6, 21, 51], (4, 500))
    for draws in (
        labelled(by_number, [0, 1, 2]),
        pd.DataFrame(by_number[0], columns=["0", "1", "2"]),
    ):
        assert cc.check(draws, problem).verdict == "pass"
    assert cc.check(labelled(by_number[..., [2, 0, 1]], [0, 1, 2]), problem).verdict == "fail"
    unnamed = cc.check(pd.DataFrame(by_number[0][:, [2, 0, 1]]), problem)
    assert (unnamed.verdict, "taken as '2', '0', '1'" in unnamed.notes[0]) == ("pass", True)


def test_a_mapping_reports_divergences_and_gradients(nuts_draws, phones):
    stats = {"diverging": np.eye(4, 1000, dtype=bool), "n_steps": np.full((4, 1000), 3)}
    found = cc.check({"theta": nuts_draws, **stats}, phones).diagnostics
    assert (found.divergences, found.gradients) == (4, 12_000)


def test_too_many_categories_are_refused():
    with pytest.raises(cc.InputError, match="limit of 10,000"):
        cc.check(np.full((1, 2, 10_001), 1 / 10_001), cc.DirichletMultinomial([1] * 10_001))
