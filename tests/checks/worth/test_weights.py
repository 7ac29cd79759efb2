"""Weighted draws, from memory, from files and from a sampler."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import stats

import conjucheck as cc
from benchmarks import chains, faults, particles
from conjucheck import cli
from conjucheck.files import save_run

NORMAL = {"x": stats.norm(1, 2)}


def importance(rng, sd=4, size=(2, 2000)):
    x = rng.normal(0, sd, size)
    return x, NORMAL["x"].logpdf(x) - stats.norm.logpdf(x, 0, sd)


def test_importance_sampling_passes_with_its_weights_only(rng):
    x, logs = importance(rng)
    result = cc.check({"x": x}, NORMAL, log_weights=logs + 1000)
    ess = np.exp(logs).sum() ** 2 / np.exp(2 * logs).sum()
    assert (result.verdict, f"{ess:,.0f} of 4,000" in result.notes[0]) == ("pass", True)
    assert cc.check({"x": x}, NORMAL).verdict == "fail"
    assert cc.check({"x": x}, NORMAL, log_weights=1.5 * logs).verdict == "fail"


def test_draws_without_weight_may_be_anything(rng):
    x, logs = importance(rng)
    x[:, ::7], logs[:, ::7] = np.nan, -np.inf
    assert cc.check({"x": x, "log_weight": logs}, NORMAL).verdict == "pass"


@pytest.mark.parametrize(("sd", "words"), [(600, "effective draws"), (0.75, "heavy tail")])
def test_poor_weights_are_inconclusive_even_if_the_draws_are_wrong(sd, words, rng):
    noise = stats.norm.ppf((rng.permutation(8000) + 0.5) / 8000)[None]  # a typical sample
    logs = (noise**2 - (sd / 2 * noise) ** 2) / 2
    judgement = cc.check({"x": 2 + sd * noise}, NORMAL, log_weights=logs).judgement
    assert (judgement.verdict, words in judgement.doubts[0]) == ("inconclusive", True)


def test_nested_sampling_in_its_own_order(phones, rng):
    scores, logs = particles.nested(rng, 3, 500)
    result = cc.check(faults.assemble(scores), phones, log_weights=logs)
    assert (result.verdict, "nested sampling" in result.notes[-1]) == ("pass", True)
    assert cc.check(faults.assemble(0.8 * scores), phones, log_weights=logs).verdict == "fail"


def test_a_slow_weighted_chain_keeps_its_order(phones, rng):
    slow = lambda rng, shape: chains.autoregressive(rng, shape, 500)  # noqa: E731
    scores, logs = particles.importance(rng, 3, sd=1.3, process=slow)
    result = cc.check(faults.assemble(scores), phones, log_weights=logs)
    assert (result.verdict, "nested" in str(result.notes)) == ("inconclusive", False)


def test_every_way_of_giving_weights_gives_the_same_result(rng, tmp_path):
    x, logs = importance(rng)
    expected = cc.check({"x": x}, NORMAL, log_weights=logs)
    dims, chain, draw = ("chain", "draw"), *np.indices(x.shape).reshape(2, -1)
    frame = pd.DataFrame(
        {".chain": chain, ".draw": draw, "x": x.ravel(), ".log_weight": logs.ravel()}
    )
    frame.sample(frac=1, random_state=1).to_csv(tmp_path / "shuffled.csv", index=False)
    for number, rows in frame.groupby(".chain"):
        rows.to_csv(tmp_path / f"{number}.csv", index=False)
    save_run(tmp_path / "run.nc", expected.sampled, expected.problem)
    groups = {"posterior": {"x": (dims, x)}, "sample_stats": {"log_weight": (dims[::-1], logs.T)}}
    tree = xr.DataTree.from_dict({name: xr.Dataset(data) for name, data in groups.items()})
    paths = tmp_path / "shuffled.csv", [tmp_path / "0.csv", tmp_path / "1.csv"], tmp_path / "run.nc"
    for source in (tree, *paths):
        assert cc.check(source, NORMAL).rows == expected.rows
    plain = cc.check({"x": x, "weights": np.exp(logs)}, NORMAL, weight_column="weights")
    assert (plain.verdict, "each draw's weight" in plain.notes[0]) == ("pass", True)


def test_a_sampler_may_return_any_number_of_weighted_draws():
    def sampler(problem, *, draws, chains, seed):
        x, logs = importance(np.random.default_rng(seed), size=(1, 1500))
        return {"x": x, "log_weights": logs}

    assert cc.compare(NORMAL, sampler, seed=1).verdict == "pass"


def test_questions_use_the_weights(phones, rng):
    scores, logs = particles.importance(rng, 3, sd=2)
    draws = {"theta": faults.assemble(scores), "log_weights": logs}
    answer = cc.ask(phones, draws, difference=("Android", "iPhone"))["Android - iPhone: sd"]
    assert answer.sampled == pytest.approx(answer.exact, rel=0.1)


@pytest.mark.parametrize(
    ("given", "words"),
    [
        (np.zeros(5), "shape"),
        (np.full((2, 2000), np.nan), "missing"),
        ([["a"] * 2000] * 2, "shape"),
    ],
)
def test_bad_weights(given, words, rng):
    with pytest.raises(cc.InputError, match=words):
        cc.check({"x": importance(rng)[0]}, NORMAL, log_weights=given)


def test_two_sets_of_weights_are_refused(rng, write, capsys):
    x, logs = importance(rng)
    with pytest.raises(cc.InputError, match="only one"):
        cc.check({"x": x, "log_weight": logs}, NORMAL, log_weights=logs)
    path = write("theta.1,theta.2,weight,logwt\n0.5,0.5,1,0\n0.4,0.6,2,0\n")
    assert cli.run(["check", str(path), "--counts", "1,2"]) == 2
    assert "look like weights" in capsys.readouterr().err
