"""Data frames take the path of CSV files, and pandas objects are paired by their index."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import stats

import conjucheck as cc
from conjucheck.inputs.draws.selection import Selection
from conjucheck.inputs.draws.sources import draws_in

THETA = cc.Variable("theta", {"phone": ("a", "b")})
VARIABLES = [THETA, cc.Variable("mu")]
VALUES = np.arange(36.0).reshape(3, 4, 3) + 0.5
TABLE = pd.DataFrame(VALUES.reshape(-1, 3), columns=["theta[1]", "theta[2]", "mu"]).assign(
    chain=np.arange(12) // 4, draw=np.arange(12) % 4
)
SHUFFLED = TABLE.sample(frac=1, random_state=1)
POSTERIOR = xr.Dataset(
    {"theta": (("chain", "draw", "k"), VALUES[..., :2]), "mu": (("chain", "draw"), VALUES[..., 2])},
    {"chain": range(3), "draw": range(4)},
)
BACKWARDS = POSTERIOR.assign_coords(k=["a", "b"]).isel(k=[1, 0])
CHAINS = [chain for _, chain in SHUFFLED.groupby("chain")]


def read(source, **options):
    return draws_in(source, Selection(VARIABLES, **options))


@pytest.mark.parametrize(
    "source",
    [
        SHUFFLED,
        SHUFFLED.set_index(["chain", "draw"]),
        SHUFFLED.melt(["chain", "draw"]),
        SHUFFLED.to_dict("list"),
        SHUFFLED.to_dict("records"),
        SHUFFLED.convert_dtypes(),
        SHUFFLED.assign(chain=SHUFFLED["chain"].map("chain {}".format).astype("category")),
        SHUFFLED.assign(step=np.linspace(0.1, 0.2, 12)),
        SHUFFLED.set_axis(
            pd.MultiIndex.from_arrays(
                [["theta", "theta", "mu", "chain", "draw"], ["a", "b", "", "", ""]]
            ),
            axis=1,
        ),
        dict(SHUFFLED.set_index(["chain", "draw"])),
        {"theta": SHUFFLED.to_numpy()[:, :2], **TABLE[["mu", "chain", "draw"]].loc[SHUFFLED.index]},
        CHAINS,
        [row for _, row in SHUFFLED.iterrows()],
        [{"chain": c, "theta": [a, b], "mu": mu} for a, b, mu, c, _ in TABLE.to_numpy()],
        TABLE.iloc[:, :3].set_axis(list(np.ndindex(3, 4))).iloc[::-1],
        [BACKWARDS.sel(chain=chain) for chain in range(3)],
        {"theta": [each.to_pandas() for each in BACKWARDS["theta"]], "mu": VALUES[..., 2]},
    ],
)
def test_every_form_of_a_table_gives_its_chains_in_order(source):
    assert np.array_equal(read(source).values, VALUES)


def test_a_frame_and_its_file_give_one_result(phones, nuts_draws, tmp_path):
    frame = pd.DataFrame(nuts_draws.reshape(-1, 4), columns=phones.labels)
    frame = frame.assign(chain=np.arange(4000) // 1000, draw=np.arange(4000) % 1000).iloc[::-1]
    frame.to_csv(tmp_path / "draws.csv")
    assert cc.check(frame, phones).to_dict() == cc.check(tmp_path / "draws.csv", phones).to_dict()


def test_series_in_a_mapping_are_paired_by_index():
    source = {"theta": TABLE.iloc[:, :2].set_axis(["a", "b"], axis=1), "mu": SHUFFLED["mu"]}
    assert np.array_equal(read(source).values, VALUES.reshape(1, 12, 3))
    with pytest.raises(cc.InputError, match="different indexes"):
        read(source | {"mu": TABLE["mu"].set_axis(range(5, 17))})


@pytest.mark.parametrize(
    ("source", "log_weights"),
    [
        (SHUFFLED, TABLE["mu"]),
        (TABLE, SHUFFLED["mu"]),
        (SHUFFLED, SHUFFLED["mu"].to_numpy()),
        (SHUFFLED, VALUES[..., 2]),
        (CHAINS, TABLE["mu"]),
        (CHAINS, POSTERIOR["mu"].isel(draw=[2, 0, 3, 1])),
        (CHAINS, np.concatenate([chain["mu"] for chain in CHAINS])),
        (SHUFFLED, POSTERIOR["mu"].isel(chain=[2, 1, 0])),
        (SHUFFLED, POSTERIOR["mu"].to_series()),
        (TABLE.drop(columns="draw"), POSTERIOR["mu"].isel(chain=[2, 1, 0])),
        (POSTERIOR.transpose("draw", ...), VALUES[..., 2].T.ravel()),
        (POSTERIOR.assign_coords(log_weight=POSTERIOR["mu"]), None),
        (
            {
                "theta": [*VALUES[:2, :, :2], VALUES[2, :3, :2]],
                "mu": TABLE["mu"].to_numpy()[:11],
                "logwt": TABLE["mu"].to_numpy()[:11],
            },
            None,
        ),
        (POSTERIOR, POSTERIOR["mu"].isel(draw=[2, 0, 3, 1], chain=[1, 2, 0]).T),
        (POSTERIOR, SHUFFLED.set_index(["chain", "draw"])["mu"]),
        (POSTERIOR.isel(draw=slice(2, None)), POSTERIOR["mu"]),
        (POSTERIOR.stack(sample=("draw", "chain")), VALUES[..., 2].T.ravel()),
    ],
)
def test_log_weights_stay_with_their_draws(source, log_weights):
    draws = read(source, log_weights=log_weights)
    kept = np.isfinite(draws.log_weights)
    assert np.array_equal(draws.log_weights[kept], draws.values[kept, 2])


def test_a_sorted_series_keeps_its_weights():
    wanted = Selection([cc.Variable("x")], log_weights=TABLE["mu"])
    draws = draws_in(SHUFFLED["mu"], wanted)
    assert np.array_equal(draws.log_weights, draws.values[..., 0])


@pytest.mark.parametrize(
    ("source", "log_weights", "cause"),
    [
        (TABLE, TABLE["mu"].set_axis(range(1, 13)), "different indexes"),
        (POSTERIOR, POSTERIOR["mu"].assign_coords(draw=range(1, 5)), "other draw labels"),
        (CHAINS[::-1], POSTERIOR["mu"], "other chain labels"),
        (TABLE.set_index(["chain", "draw"]), TABLE["mu"], "different indexes"),
        (CHAINS, np.ones(5), "does not fit the 3 chains"),
        (POSTERIOR, [[1, 2], [3]], "no array of numbers"),
        (TABLE, [[1, 2], [3]], "no array of numbers"),
        (TABLE, "weight", "no array of numbers"),
    ],
)
def test_log_weights_that_fit_no_draws(source, log_weights, cause):
    with pytest.raises(cc.InputError, match=cause):
        read(source, log_weights=log_weights)


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (TABLE.assign(mu="x"), "Row 0: 'x' in column 'mu' is not a number"),
        (TABLE.assign(mu=pd.Timedelta(1, "D")), "not a number"),
        (TABLE.astype({"mu": np.float16}), "float16"),
        (TABLE.iloc[:0], "no draws"),
        (pd.concat([TABLE, TABLE[["mu"]]], axis=1), "'mu'"),
    ],
)
def test_bad_frames(frame, cause):
    with pytest.raises(cc.InputError, match=cause):
        read(frame)


def test_a_missing_value_in_a_frame_fails_the_check(rng):
    frame = pd.DataFrame({"x": rng.normal(size=1000)}).convert_dtypes()
    frame.loc[7, "x"] = pd.NA
    assert cc.check(frame, {"x": stats.norm()}).verdict == "fail"


def test_a_file_has_no_index_for_the_weights(tmp_path):
    SHUFFLED.to_parquet(path := tmp_path / "draws.parquet")
    with pytest.raises(cc.InputError, match="have none to match"):
        cc.check(path, {"mu": stats.norm()}, log_weights=TABLE["mu"])


def test_the_weights_of_a_long_form_may_have_any_name():
    long = TABLE.assign(w=TABLE["mu"]).melt(["chain", "draw", "w"])
    assert read(long, weight_column="w").log_weights == pytest.approx(np.log(VALUES[..., 2]))


def test_a_tempered_chain_of_cobaya():
    frame = pd.DataFrame({"x": [0, 2], "weight": 1, "minuslogprior": 3, "chi2": [0, 4]})
    draws = draws_in(frame.assign(minuslogpost=[1.5, 2.5]), Selection([cc.Variable("x")]))
    assert draws.log_weights.tolist() == [[0, -1]]


def test_a_frame_within_a_mapping_is_matched_by_its_headings():
    theta = pd.DataFrame(VALUES[0, :, 1::-1], columns=["b", "a"])
    assert np.array_equal(read({"theta": theta, "mu": VALUES[0, :, 2]}).values, VALUES[:1])
