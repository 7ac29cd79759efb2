"""Weights, warm-up and counts, by every route that draws can take."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import stats

import conjucheck as cc
from conjucheck.files import save_run
from conjucheck.inputs.draws.selection import Selection
from conjucheck.jobs.checking import draws_for
from conjucheck.jobs.problems import as_problem

NORMAL = {"x": stats.norm()}
# Three chains of 4 warm-up draws, which all diverge and cost 100, and 6 that cost 7.
X = np.arange(30.0).reshape(3, 10)
WARM_UP = np.tile(np.arange(10) < 4, (3, 1))
COUNTS = {"diverging": WARM_UP | (X == 19), "n_steps": np.where(WARM_UP, 100, 7)}
WHOLE, AFTER_WARM_UP = (13, 1326), (1, 126)


def read(source, problem=NORMAL):
    return draws_for(source, Selection(as_problem(problem).posterior.variables))


def totals(draws):
    return draws.divergences, draws.gradients


def group(**arrays):
    chains, length = next(iter(arrays.values())).shape
    labels = {"chain": range(chains), "draw": range(length)}
    return xr.Dataset({name: (("chain", "draw"), each) for name, each in arrays.items()}, labels)


def tree(posterior, **statistics):
    return xr.DataTree.from_dict({"posterior": posterior, "sample_stats": group(**statistics)})


@pytest.fixture(params=["mapping", "ArviZ", "netCDF", "CSV", "long CSV", "DataFrame"])
def as_source(request, tmp_path):
    """Turn (chain, draw) arrays into one kind of input."""

    def as_source(x, **others):
        path = tmp_path / "draws"
        if request.param == "mapping":
            return {"x": x, **others}
        if request.param == "ArviZ":
            return tree(group(x=x), **others)
        if request.param == "netCDF":
            tree(group(x=x), **others).to_netcdf(path, engine="h5netcdf")
            return path
        frame = group(x=x, **others).to_dataframe().reset_index()
        if request.param == "DataFrame":
            return frame
        if request.param == "long CSV":
            frame = frame.melt(["chain", "draw", *others])
        frame.to_csv(path, index=False)
        return path

    return as_source


@pytest.mark.parametrize("flag", ["tuning", "in_warmup"])
def test_marked_warm_up_is_neither_judged_nor_counted(flag, as_source):
    draws = read(as_source(X, **COUNTS, log_weight=-X, **{flag: WARM_UP}))
    assert totals(draws) == AFTER_WARM_UP
    assert draws.values.ravel().tolist() == X[:, 4:].ravel().tolist()
    assert np.array_equal(draws.log_weights, -draws.values[..., 0])
    assert "marks as warm-up were dropped" in draws.notes[-1]


@pytest.mark.parametrize("tune", [0, 1000])
def test_all_is_counted_where_nothing_is_marked(tune, as_source):
    draws = read(as_source(X, **COUNTS, tune=np.full(X.shape, tune)))
    assert (totals(draws), draws.values.size, draws.notes) == (WHOLE, 30, ())


def test_a_flag_may_leave_chains_of_unequal_length(as_source):
    draws = read(as_source(X, tune=X < 5, diverging=X % 10 == 2))
    assert draws.values[..., 0].tolist() == [X[0, 5:].tolist(), *X[1:, :5].tolist()]
    assert draws.divergences == 2


def test_a_flag_must_leave_some_draws():
    with pytest.raises(cc.InputError, match="a chain is empty"):
        read({"x": X, "tune": X >= 0})


@pytest.mark.parametrize("discard", [4, 0.4, 0.45])
def test_discarded_draws_are_neither_judged_nor_counted(discard, as_source):
    wanted = Selection([cc.Variable("x")], log_weights=-X, discard=discard)
    draws = draws_for(as_source(X, **COUNTS), wanted)
    assert totals(draws) == AFTER_WARM_UP
    assert draws.values[..., 0].tolist() == (-draws.log_weights).tolist() == X[:, 4:].tolist()
    assert "discarded" in draws.notes[-1]


@pytest.mark.parametrize(
    ("x", "discard", "cause"),
    [(X, 10, "empty"), (X, 1.5, "number of draws"), (X, -1, "number"), (X.T, 1, "which axis")],
)
def test_what_cannot_be_discarded(x, discard, cause):
    with pytest.raises(cc.InputError, match=cause):
        cc.check({"x": x}, NORMAL, discard=discard)


@pytest.mark.parametrize(
    ("cut", "expected"),
    [
        ({"draw": slice(4, None)}, AFTER_WARM_UP),
        ({"draw": slice(4, 9)}, (0, 105)),
        ({"draw": slice(None, None, 3)}, (7, 642)),
        ({"chain": [1], "draw": slice(4, None)}, (1, 42)),
        ({"chain": [0]}, (4, 442)),
    ],
)
def test_a_sliced_posterior_gets_its_own_counts(cut, expected):
    draws = read(tree(group(x=X).isel(cut), **COUNTS))
    assert (totals(draws), draws.notes) == (expected, ())


@pytest.mark.parametrize("flag", [{}, {"tuning": WARM_UP}])
def test_counts_that_are_longer_than_the_draws(flag):
    renumbered = tree(group(x=X[:, 4:]), **COUNTS, **flag)
    for source in {"x": X[:, 4:], **COUNTS, **flag}, renumbered:
        draws = read(source)
        assert totals(draws) == AFTER_WARM_UP
        assert any("taken for warm-up" in note for note in draws.notes) == (not flag)


def test_longer_counts_of_one_chain():
    assert read({"x": X[1, 4:], "diverging": COUNTS["diverging"][1]}).divergences == 1


@pytest.mark.parametrize("shape", [(), (3,), (10,), (30,), (10, 3), (3, 10, 2)])
def test_counts_may_be_totals_or_in_another_order(shape):
    assert read({"x": X, "n_steps": np.ones(shape)}).gradients == np.prod(shape)


@pytest.mark.parametrize("counts", [np.ones((3, 5)), np.ones(45), X * np.nan, [[1], [1, 2]], None])
def test_counts_that_fit_no_draws_are_left_out_with_a_note(counts):
    draws = read({"x": X, "diverging": counts})
    assert draws.divergences is None
    assert "'diverging' was not counted" in draws.notes[0]


def test_a_repeated_heading_is_refused(write):
    with pytest.raises(cc.InputError, match="is repeated"):
        read(write("x,weight,weight\n0.5,1,2\n0.7,2,1\n"))


def test_a_saved_run_that_was_cut_counts_its_divergences_afresh(tmp_path):
    save_run(whole := tmp_path / "whole.nc", read({"x": X, **COUNTS}), as_problem(NORMAL))
    with xr.open_datatree(whole) as saved:
        saved.isel(draw=slice(4, None)).to_netcdf(cut := tmp_path / "cut.nc", engine="h5netcdf")
    assert (totals(read(whole)), totals(read(cut))) == (WHOLE, (1, None))
    assert "cut after it was saved" in read(cut).notes[0]


@pytest.mark.parametrize("others", [{"weights": X + 1}, {"weight": X + 1, "logl": X}])
def test_true_weights_go_before_logw(others, as_source):
    draws = read(as_source(X, logw=-X, **others))
    assert draws.log_weights.ravel() == pytest.approx(np.log(X + 1).ravel())
    assert "'logw' was passed over" in draws.notes[0]


@pytest.mark.parametrize("likelihood", ["logl", "log_likelihood"])
def test_logw_beside_a_likelihood_is_refused(likelihood, as_source):
    with pytest.raises(cc.InputError, match=rf"logw \+ {likelihood} under the name 'log_weight'"):
        read(as_source(X, logw=-X, **{likelihood: X}))


@pytest.mark.parametrize("columns", [{"logw": -X}, {"logwt": -X, "logl": X}])
def test_a_log_weight_that_is_not_in_doubt_is_used(columns, as_source):
    assert read(as_source(X, **columns)).log_weights.ravel().tolist() == (-X).ravel().tolist()


def test_ultranests_weighted_samples(rng):
    """Nested sampling with 2000 live points, of a flat prior and the likelihood share ** 5."""
    volumes = np.exp(-np.cumsum(rng.exponential(1 / 2000, 20_000)))
    logw, logl = -np.arange(20_000) / 2000, 5 * np.log1p(-volumes)
    points = np.stack([1 - volumes, volumes], axis=1)
    columns = {"weights": np.exp(logw + logl), "logw": logw, "logl": logl}
    problem = cc.DirichletMultinomial([5, 0])
    assert cc.check({"points": points, **columns}, problem, var_name="points")
    assert cc.check(pd.DataFrame(points).assign(**columns), problem)
    assert cc.check({"theta": points, "logw": logw}, problem).verdict == "fail"
