import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import stats

import conjucheck as cc

POLLS = cc.named_problem("two-polls")
FRAME = pd.DataFrame([[294, 307, 38], [288, 332, 19]], ["before", "after"], list(POLLS.labels))


@pytest.fixture
def draws(rng):
    return np.stack([rng.dirichlet(row + 1, (4, 1000)) for row in FRAME.to_numpy()], axis=2)


def test_every_form_of_table_is_the_same_problem():
    shuffled = {"before": FRAME.loc["before"], "after": dict(FRAME.loc["after"][::-1])}
    assert cc.DirichletMultinomial(FRAME) == cc.DirichletMultinomial(shuffled) == POLLS
    assert cc.DirichletMultinomial(FRAME.to_numpy()).posterior.labels[3] == "theta[2, 1]"
    assert POLLS.posterior["after"] == cc.Dirichlet({"Bush": 289, "Dukakis": 333, "Other": 20})


def test_a_prior_is_for_all_groups_or_a_table_matched_by_label():
    shared = cc.DirichletMultinomial(FRAME, {"Other": 3, "Bush": 1, "Dukakis": 2})
    assert shared.prior.alpha.tolist() == [[1, 2, 3], [1, 2, 3]]
    own = cc.DirichletMultinomial(FRAME, {"after": [4, 5, 6], "before": [1, 2, 3]})
    assert own.prior.alpha.tolist() == [[1, 2, 3], [4, 5, 6]]


def test_the_evidence_is_the_product_over_the_rows():
    rows = [
        stats.dirichlet_multinomial.logpmf(row, [1, 1, 1], row.sum()) for row in FRAME.to_numpy()
    ]
    assert POLLS.log_evidence == pytest.approx(sum(rows), abs=1e-9)


@pytest.mark.parametrize(
    ("counts", "prior", "words"),
    [
        ([[1, 2], [3, -4]], 1, "Group '2'.*-4"),
        ([[1, 2], [3, 4, 5]], 1, "Group '2' has 3 counts for 2"),
        ({"a": {"x": 1, "y": 2}, "b": {"x": 1, "z": 2}}, 1, "none for 'z'"),
        (pd.DataFrame({"x": [1, np.nan], "y": [2, 3]}), 1, "missing"),
        (pd.crosstab([1, 2, 1], [1, 2, 2], margins=True), 1, "'All' holds the totals"),
        (np.ones((0, 3)), 1, "0 rows"),
        (np.ones((5001, 2)), 1, "5,000 groups"),
        ([[1, 2], [3, 4]], [[1, 1]], "a row for each group"),
        ([[1, 2], [3, 4]], [1, 1, 1], "3 prior values"),
    ],
)
def test_a_bad_table_is_refused_with_the_value(counts, prior, words):
    with pytest.raises(cc.InputError, match=words):
        cc.DirichletMultinomial(counts, prior)


def test_one_verdict_covers_the_rows_and_their_independence(draws, rng):
    assert cc.check(draws, POLLS).verdict == "pass"
    for chain in draws:  # give the two rows' first shares the same ranks
        ranks = chain[:, 0, 0].argsort().argsort()
        chain[:, 1] = chain[chain[:, 1, 0].argsort()[ranks], 1]
    assert cc.check(draws, POLLS).verdict == "fail"


@pytest.mark.parametrize("dims", [("category", "group"), ("candidate", "time")])
def test_dims_are_matched_by_name_or_labels_and_entries_by_label(dims, draws):
    coords = dict(zip(dims, (["other", "DUKAKIS", "Bush"], ["after", "before"]), strict=True))
    array = xr.DataArray(draws[..., ::-1, ::-1].swapaxes(2, 3), coords, ("chain", "draw", *dims))
    np.testing.assert_array_equal(cc.check(array.T, POLLS).variables["theta"], draws)


def test_a_square_table_is_matched_by_dim_names_alone(rng):
    problem = cc.DirichletMultinomial([[90, 10], [30, 70]])
    values = problem.posterior.draw((2, 500), 1).swapaxes(2, 3)
    array = xr.DataArray(values, dims=("chain", "draw", "category", "group"))
    assert (cc.check(array, problem).verdict, cc.check(values, problem).verdict) == ("pass", "fail")


def test_one_share_for_each_group_serves_for_two_categories(rng):
    trial = cc.DirichletMultinomial({"A": {"yes": 14, "no": 86}, "B": {"yes": 25, "no": 75}})
    draws = rng.beta([15, 26], [87, 76], (4, 1000, 2))
    assert cc.check({"p": draws}, trial, var_name="p").verdict == "pass"
    assert cc.check(draws[..., ::-1], trial).verdict == "fail"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda a: a - 1, "jacobian-dropped"),
        (lambda a: 2 * a - 1, "data-counted-twice"),
        (lambda a: a + 9 * np.eye(2, 3, 2), "count-wrong"),
    ],
)
def test_the_faults_of_a_table_are_named(change, cause, rng):
    draws = np.stack(
        [rng.dirichlet(row, (4, 2000)) for row in change(FRAME.to_numpy() + 1)], axis=2
    )
    assert cause in [each.name for each in cc.check(draws, POLLS).causes]
