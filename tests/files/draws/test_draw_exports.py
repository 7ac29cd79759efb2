"""Imitations of the draws that R, Turing and other tools write."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from conjucheck.base.errors import InputError
from conjucheck.cli.problem_options import ProblemOptions
from conjucheck.inputs.draws.headings import entries_of
from tests.files.reading import read_draws, read_scalars

LABELS = ("tea", "café", "milk")
THETA = ["theta[1]", "theta[2]", "theta[3]"]
VALUES = np.random.default_rng(1).dirichlet([30, 50, 20], (2, 12))
FRAME = pd.DataFrame(VALUES.reshape(-1, 3), columns=THETA)
CHAIN, DRAW = np.repeat([1, 2], 12), np.tile(np.arange(1, 13), 2)


@pytest.fixture
def saved(write):
    return lambda frame: [write(frame.to_csv(index=False))]


def ggmcmc(**columns):
    frame = FRAME.assign(Iteration=DRAW, Chain=CHAIN, sigma=1.5, **columns)
    return frame.melt(["Iteration", "Chain", *columns], var_name="Parameter")


@pytest.mark.parametrize("heading", ["chain_", "Chain ID", "chain__", ".chain"])
@pytest.mark.parametrize("names", [("chain#9", "chain#10"), ("a", "b"), (0, 1)])
def test_chains_by_any_heading_and_name(saved, heading, names):
    frame = FRAME.assign(**{heading: np.repeat(names, 12), "draw_": DRAW}).iloc[::-1]
    assert np.array_equal(read_draws(saved(frame), LABELS).values, VALUES)


@pytest.mark.parametrize(
    "rearrange",
    [
        lambda frame: frame,
        lambda frame: frame.sample(frac=1, random_state=1),
        lambda frame: frame.drop(columns="Iteration"),
        lambda frame: frame.set_axis([".iteration", ".chain", ".variable", ".value"], axis=1),
        lambda frame: frame.assign(Chain=frame["Chain"].map("chain:{}".format)),
    ],
)
def test_long_form(saved, rearrange):
    paths = saved(rearrange(ggmcmc()))
    assert np.array_equal(read_draws(paths, LABELS).values, VALUES)
    assert np.array_equal(read_scalars(paths, ["theta.2"]).values, VALUES[:, :, 1:2])


def test_a_first_draw_without_a_fraction_is_no_header(write):
    path = write("chain,draw,theta\nchain#1,1,NaN\nchain#1,2,1\nchain#1,3,0.5\n")
    np.testing.assert_array_equal(read_scalars([path], ["theta"]).values.ravel(), [np.nan, 1, 0.5])


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (ggmcmc().iloc[:70], "long form differ in their draws"),
        (ggmcmc().drop(columns="Chain"), "more than once"),
        (ggmcmc().replace("theta", "p", regex=True), "The draws have 'p', 'sigma'"),
    ],
)
def test_long_form_that_does_not_fit(saved, refusal, frame, cause):
    assert cause in refusal(read_draws, saved(frame), LABELS)


@pytest.mark.parametrize("name", [".log_weight", "log_weights", "logwt", "Importance weight"])
def test_weights_are_never_dropped(saved, name):
    paths, logs = saved(FRAME.assign(**{name: DRAW / 10})), DRAW / 10
    for found in read_draws(paths, LABELS), read_scalars(paths, ["theta[1]"]):
        expected = np.log(logs) if name == "Importance weight" else logs
        np.testing.assert_allclose(found.log_weights.ravel(), expected)
    assert read_draws(saved(ggmcmc(log_weight=DRAW)), LABELS).log_weights.size == DRAW.size
    paths = saved(FRAME.assign(**{name: DRAW / 10}))
    assert read_scalars(paths, [name]).values.ravel().tolist() == (DRAW / 10).tolist()
    equal = read_draws(saved(FRAME.assign(**{name: 0.25})), LABELS)
    assert np.array_equal(equal.values, VALUES.reshape(1, -1, 3))


@pytest.mark.parametrize("group", ["posterior", "sample_stats"])
def test_weights_in_netcdf(tmp_path, group):
    groups = {"posterior": {"theta": (("chain", "draw", "k"), VALUES)}, "sample_stats": {}}
    groups[group]["log_weight"] = (("chain", "draw"), VALUES[:, :, 0])
    tree = xr.DataTree.from_dict({name: xr.Dataset(each) for name, each in groups.items()})
    tree.to_netcdf(path := tmp_path / "fit.nc", engine="h5netcdf")
    assert np.array_equal(read_draws([path], LABELS).log_weights, VALUES[:, :, 0])


@pytest.mark.parametrize("words", [("false", "true"), (0.0, 1.0)])
def test_turing(saved, words):
    diverged = [words[int(draw <= 2)] for draw in DRAW]
    frame = FRAME.assign(iteration=DRAW + 500, chain=CHAIN, numerical_error=diverged)
    draws = read_draws(saved(frame.assign(n_steps=7.0, step_size=0.3, lp=-3.5)), LABELS)
    assert np.array_equal(draws.values, VALUES)
    assert (draws.divergences, draws.gradients) == (4, 7 * 24)


@pytest.mark.parametrize("matrix", ["B.1.2", "B[1,2]", "B[1, 2]", "B_1_2", "B.1.2."])
def test_an_index_keeps_its_parts(saved, refusal, matrix):
    paths = saved(pd.DataFrame({matrix: [0.5, 1.5], "mu": 9.5}))
    assert "'B[12]'" in refusal(read_scalars, paths, ["B[12]"])
    paths = saved(pd.DataFrame({matrix: [0.5, 1.5], "B.12": 9.5}))
    assert read_scalars(paths, ["B[12]", "B[1,2]"]).values.tolist() == [[[9.5, 0.5], [9.5, 1.5]]]
    assert entries_of("B", ["b[3]", matrix, "B0"]) == {1: ("1", "2")}


@pytest.mark.parametrize("names", [["a", "b", "c"], LABELS, ["V1", "V2", "V3"]])
def test_a_variable_that_was_named_must_be_there(saved, refusal, names):
    paths = saved(FRAME.set_axis(names, axis=1))
    assert "no variable 'typo'" in refusal(read_draws, paths, LABELS, "typo")


def test_other_columns_are_matched_by_position_only_if_they_are_shares(saved, refusal):
    frame, numbers = FRAME.set_axis(["slope", "noise", "lift"], axis=1), ("1", "2", "3")
    assert np.array_equal(read_draws(saved(frame), numbers).values, VALUES.reshape(1, -1, 3))
    assert "no variable 'theta'" in refusal(read_draws, saved(frame * 2), numbers)


@pytest.mark.parametrize("encoding", ["windows-1252", "utf-16"])
def test_encoding_and_skipped_rows(write, refusal, encoding):
    text = "0.5,0.5,0.5\n" + FRAME.set_axis(LABELS, axis=1).to_csv(index=False)
    paths = [write(text.encode(encoding))]
    assert f"--encoding {encoding}" in refusal(read_draws, paths, LABELS)
    draws = read_draws(paths, LABELS, encoding=encoding, skip_rows="1,3-14")
    assert np.array_equal(draws.values, VALUES[1:])
    assert draws.by_position == ()


def test_options_for_text_are_refused_on_an_array(tmp_path):
    np.save(path := tmp_path / "draws.npy", VALUES)
    with pytest.raises(InputError, match="not text"):
        read_draws([path], LABELS, skip_rows=1)
    assert "taken as 'p'" in read_draws([path], LABELS, "p").notes[0]


def test_options_describe_the_data_if_there_is_any_and_else_the_draws(data):
    with_data = ProblemOptions(data=data / "phones.csv", encoding="utf-16")
    assert with_data.split_for_draws() == (with_data, {})
    source, reading = ProblemOptions(skip_rows="2").split_for_draws()
    assert (source.given, reading) == (False, {"skip_rows": "2"})
