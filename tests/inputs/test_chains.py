"""Chains of unequal length, and the column that may be a weight or a variable."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import conjucheck as cc
from benchmarks import particles
from conjucheck.inputs.draws.selection import Selection
from conjucheck.jobs.checking import draws_for

NORMAL = {"x": stats.norm()}
CHAINS = [np.arange(5) + 0.5, np.arange(3) + 10.5, np.arange(4) + 20.5]
TABLE = pd.DataFrame({"x": np.concatenate(CHAINS), "chain": np.repeat([1, 2, 3], [5, 3, 4])})


def read(source, **options):
    return draws_for(source, Selection([cc.Variable("x")], **options))


@pytest.fixture(params=["arrays", "mapping", "mappings", "frame", "file", "files"])
def unequal(request, write):
    sources = {
        "arrays": CHAINS,
        "mapping": {"x": CHAINS},
        "mappings": [{"x": chain} for chain in CHAINS],
        "frame": TABLE,
        "file": write(TABLE.to_csv()),
        "files": [write(own.to_csv(), f"{n}.csv") for n, own in TABLE.groupby("chain")],
    }
    return sources[request.param]


def test_unequal_chains_are_shortened_with_a_note(unequal):
    draws = read(unequal)
    assert draws.values[..., 0].tolist() == [chain[:3].tolist() for chain in CHAINS]
    assert "5, 3, 4 draws" in draws.notes[0]
    assert "3 of the 12 draws were not judged" in draws.notes[0]


def test_weighted_chains_lose_no_draw(unequal):
    draws = read(unequal, log_weights=[-chain for chain in CHAINS])
    kept = np.isfinite(draws.log_weights)
    assert draws.values[kept, 0].tolist() == (-draws.log_weights[kept]).tolist() == [*TABLE["x"]]


def test_a_share_is_discarded_from_each_chain_by_its_own_length(unequal):
    assert read(unequal, discard=0.5).values[..., 0].tolist() == [
        [2.5, 3.5],
        [11.5, 12.5],
        [22.5, 23.5],
    ]


def test_shortening_hides_no_invalid_draw():
    with pytest.raises(cc.InputError, match="would hide"):
        read([[0.1, 0.2, np.nan], [0.3, 0.4]])


@pytest.mark.parametrize(("sd", "verdict"), [(1, "pass"), (0.8, "fail")])
def test_runs_of_nested_sampling_of_unequal_length(sd, verdict, rng):
    runs = [particles.nested(rng, 1, live) for live in (900, 500)]
    chains = [{"x": sd * scores[0, :, 0], "logwt": logs[0]} for scores, logs in runs]
    result = cc.check(chains, NORMAL)
    assert (result.verdict, "nested sampling" in result.notes[-1]) == (verdict, True)


@pytest.mark.parametrize("name", ["weight", "Weights"])
@pytest.mark.parametrize("kind", [dict, pd.DataFrame])
def test_a_plain_weight_could_be_either(name, kind, rng):
    x = rng.normal(size=4000)
    draws = kind({"x": x, name: np.exp(x)})
    with pytest.raises(cc.InputError, match="or a variable of the model"):
        cc.check(draws, NORMAL)
    assert cc.check(draws, NORMAL, weight_column="none")
    assert cc.check(draws, NORMAL, weight_column=name).verdict == "fail"
    assert cc.check(draws, NORMAL | {name: stats.lognorm(1)})


@pytest.mark.parametrize("unit", [np.sum, np.mean, np.max])
def test_normalised_weights_need_no_question(unit, rng):
    weights = rng.random(12)
    assert read(TABLE[["x"]].assign(weight=weights / unit(weights))).log_weights is not None


@pytest.mark.parametrize("weight", [np.arange(12) - 1, np.ones((12, 3)), np.ones(12)])
def test_what_cannot_weigh_the_draws_needs_no_question(weight):
    assert read({"x": TABLE["x"], "weight": weight}).log_weights is None


def test_any_column_may_be_named_as_the_weight():
    frame = TABLE[["x"]].assign(w=TABLE["x"])
    assert read(frame, weight_column="w").log_weights[0].tolist() == np.log(TABLE["x"]).tolist()
    with pytest.raises(cc.InputError, match="no column of weights named 'v'"):
        read(frame, weight_column="v")
