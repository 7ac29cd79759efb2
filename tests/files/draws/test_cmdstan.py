import numpy as np
import pytest

from tests.files.reading import read_draws, read_scalars, read_theta

LABELS = ("iPhone", "Android", "Windows", "Other")
FOOTER = "# \n#  Elapsed Time: 0.1 seconds (Warm-up)\n"


def bernoulli(rows, footer=FOOTER, header="lp__,divergent__,theta", **settings):
    """Imitate Stan CSV in which row i holds theta = i / 100, and only the first diverged."""
    lines = [f"#   {name} = {value} (Default)" for name, value in settings.items()]
    body = [f"-7.5,{int(row == 0)},{row / 100}" for row in range(rows)]
    return "\n".join(["# stan_version_major = 2", *lines, header, *body, footer])


def test_four_chains(data):
    draws = read_draws(sorted(data.glob("cmdstan-phones-*.csv")), LABELS)
    assert draws.values.shape == (4, 500, 4)
    assert draws.values[0, 0].tolist() == [0.35017059, 0.44308086, 0.13725241, 0.069496143]
    assert (draws.by_position, draws.divergences, draws.gradients) == ((LABELS,), 0, 9208)
    assert draws.notes == ()


@pytest.mark.parametrize(
    "retype", [str, lambda text: "sep=;\r\n" + text.replace(",", ";").replace("\n", "\r\n")]
)
def test_saved_and_thinned_warmup_is_dropped(data, write, retype):
    text = (data / "cmdstan-warmup-thinned-1.csv").read_text()
    kept = np.loadtxt(text.split("# Adaptation terminated")[1].splitlines(), delimiter=",")
    draws = read_draws([write(retype(text))], LABELS)
    assert np.array_equal(draws.values, kept[None, :, 7:])
    assert (draws.divergences, draws.gradients) == (0, kept[:, 4].sum())
    assert draws.notes == ("500 warm-up draws were dropped from each chain.",)


def test_scalars(data):
    draws = read_scalars([data / "cmdstan-phones-1.csv"], ["theta[2]", "lp__"])
    assert draws.values[0, 0].tolist() == [0.44308086, -682.33579]


@pytest.mark.parametrize(
    ("rows", "dropped", "settings"),
    [
        (10, 0, {"save_warmup": 0}),
        (10, 0, {"save_warmup": "false"}),
        (17, 7, {"save_warmup": 1}),
        (17, 7, {"save_warmup": "true"}),
        (7, 3, {"save_warmup": 1, "thin": 3}),
        (10, 0, {"save_warmup": 1, "algorithm": "fixed_param"}),
    ],
)
def test_warmup_settings(write, rows, dropped, settings):
    draws = read_theta([write(bernoulli(rows, num_samples=10, num_warmup=7, **settings))])
    assert draws.values.ravel().tolist() == [row / 100 for row in range(dropped, rows)]
    assert draws.divergences == (0 if dropped else 1)


def test_rstan_counts_warmup_within_its_iterations(write):
    path = write(bernoulli(10, iter=10, warmup=4, save_warmup=1))
    assert read_theta([path]).values.ravel().tolist() == [row / 100 for row in range(4, 10)]


def test_a_long_dense_metric_is_passed_over(write):
    header = "lp__,divergent__,theta" + "\n# 0.5, 0.1" * 300
    assert read_theta([write(bernoulli(5, header=header))]).values.shape == (1, 5, 1)


@pytest.mark.parametrize(("method", "first"), [("variational", 0.01), ("pathfinder", 0)])
def test_approximations(write, method, first):
    draws = read_theta([write(bernoulli(6, "", method=method, output_samples=5))])
    assert draws.values[0, 0, 0] == first
    assert f"{method} approximation" in draws.notes[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (bernoulli(9, "", num_samples=10), "has 9 rows of draws, but its settings announce 10"),
        (bernoulli(10, "", num_samples=10, num_warmup=10, save_warmup=1), "interrupted"),
        (bernoulli(10, "", num_samples=10)[:-2], "cut off"),
        (bernoulli(20, num_samples=10), "a file of its own"),
        (bernoulli(5, num_samples=0, num_warmup=5, save_warmup=1), "no draws after warm-up"),
        (bernoulli(1, "", method="optimize"), "'optimize' makes no draws"),
        (bernoulli(4, "", method="variational", output_samples=5), "cut off"),
        (bernoulli(5, header="theta,p_theta,g_theta"), "diagnostic file"),
        (bernoulli(5, num_samples="many"), "not a whole number"),
    ],
    ids=lambda value: value[-20:],
)
def test_refusals_name_the_cause(write, refusal, text, cause):
    assert cause in refusal(read_theta, [write(text)])


def test_generated_quantities_end_with_their_time_since_stan_2_39(write, refusal):
    def quantities(footer, minor):
        text = bernoulli(5, footer, method="generate_quantities", stan_version_minor=minor)
        return [write(text)]

    whole = read_theta(quantities("#  Elapsed Time: 1 seconds (Generated Quantities)\n", 39))
    assert (whole.values.shape, whole.notes) == ((1, 5, 1), ())
    assert "cut off" in refusal(read_theta, quantities("", 39))
    assert "as many draws as the fit" in read_theta(quantities("", 38)).notes[0]


def test_a_parameter_called_weight_is_no_weight(write):
    path = write(bernoulli(3, header="lp__,weight,theta"))
    assert read_theta([path]).values.ravel().tolist() == [0, 0.01, 0.02]


def test_a_few_columns_among_many(write, refusal):
    header = ",".join([*(f"log_lik.{k}" for k in range(1, 3001)), "theta"])
    rows = [f"{'-1.5,' * 3000}0.{k}5\n" for k in range(1, 4)]
    start = f"# stan_version_major = 2\n{header}\n{rows[0]}" + "# 0.5, 0.1\n" * 1200
    draws = read_theta([write(start + "".join(rows[1:]) + FOOTER)])
    assert draws.values.ravel().tolist() == [0.15, 0.25, 0.35]
    assert "Line 1204 has no value" in refusal(read_theta, [write(start + "-1.5,-1\n")])
    assert "has 3002 cells" in refusal(read_theta, [write(start + "-1," + rows[1])])


@pytest.mark.parametrize("rows", [1, 2, 501])
def test_a_wide_file_of_any_length(write, rows):
    text = "theta" + ",x" * 3000 + "\n" + ("0.5" + ",1" * 3000 + "\n") * rows
    assert read_theta([write(text)]).values.ravel().tolist() == [0.5] * rows
