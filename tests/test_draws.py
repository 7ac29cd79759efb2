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
