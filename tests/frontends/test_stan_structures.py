"""Structures that are common in published Stan programs, and hard to integrate."""

import numpy as np
import pytest
from scipy import stats

import conjucheck as cc
from tests.solving.truth import assert_moments, on_grid, solved

CROSSED = """
data { matrix[6, 7] y; real top; }
parameters {
  vector[6] machines; row_vector[7] operators; real machine_mean; real operator_mean;
  vector<lower=0, upper=top>[3] sd;
}
model {
  [machine_mean, operator_mean] ~ normal(0, 5);
  machines ~ normal(machine_mean, sd[1]);
  operators ~ normal(operator_mean, sd[2]);
  for (row in 1:6) y[row] ~ normal(machines[row] + operators, sd[3]);
}
"""
MIXTURE = """
data { vector[60] y; }
parameters { real<lower=0, upper=1> share; vector[2] centres; }
model {
  centres ~ normal(0, 8);
  for (each in y)
    target += log_mix(share, normal_lpdf(each | centres[1], 1), normal_lpdf(each | centres[2], 1));
}
"""
HIDDEN = """
data { row_vector[80] y; }
parameters { vector<lower=0, upper=1>[2] stay; positive_ordered[2] levels; }
model {
  levels ~ normal([5, 18], 1);
  vector[2] logs = -square(y[1] - levels) / 2;
  for (at in 2:80) {
    vector[2] moved = [log_sum_exp(logs[1] + log(stay[1]), logs[2] + log1m(stay[2])),
                       log_sum_exp(logs[2] + log(stay[2]), logs[1] + log1m(stay[1]))]';
    logs = moved - square(y[at] - levels) / 2;
  }
  target += log_sum_exp(logs);
}
"""


@pytest.mark.parametrize("top", [20, np.inf])
def test_crossed_centred_effects_with_flat_scales(top):
    rng = np.random.default_rng(0)
    y = rng.normal(size=(6, 1)) + rng.normal(size=7) + rng.normal(0, 0.5, (6, 7))
    rows, columns = y.mean(axis=1, keepdims=True) - y.mean(), y.mean(axis=0) - y.mean()
    residuals = y - y.mean() - rows - columns

    def log_density(machine, operator, noise):
        """The strata of the analysis of variance are independent."""
        strata = [
            (1, 42 * y.mean() ** 2, noise**2 + 7 * machine**2 + 6 * operator**2 + 42 * 50),
            (5, 7 * np.sum(rows**2), noise**2 + 7 * machine**2),
            (6, 6 * np.sum(columns**2), noise**2 + 6 * operator**2),
            (30, np.sum(residuals**2), noise**2),
        ]
        return -sum(df * np.log(variance) + ss / variance for df, ss, variance in strata) / 2

    edges = [0, 0.25, 0.5, 1, 2, 5, 20, 100, 1000, 10_000]
    _, moments, scales = on_grid(log_density, *[np.unique(np.minimum(edges, top))] * 3, order=16)
    expected = {f"sd[{at}]": moments(scale) for at, scale in enumerate(scales, 1)}
    assert_moments(solved(cc.StanModel(CROSSED, {"y": y, "top": top})), expected)


def test_a_mixture_whose_share_levels_off_and_whose_labels_switch():
    rng = np.random.default_rng(0)
    y = np.append(rng.normal(-9, 1, 20), rng.normal(9, 1, 40))
    # The groups are so far apart that each labelling is conjugate, and they have equal mass.
    variances = 1 / (np.array([20, 40]) + 1 / 64)
    means = variances * [y[:20].sum(), y[20:].sum()]
    share = stats.beta(21, 41)
    expected = {
        "share": (0.5, np.hypot(share.std(), share.mean() - 0.5)),
        "centres[1]": (means.mean(), np.sqrt(variances.mean() + means.var())),
    }
    assert_moments(solved(cc.StanModel(MIXTURE, {"y": y})), expected)


@pytest.mark.slow
def test_a_hidden_markov_model_with_ordered_means_has_every_variance():
    rng = np.random.default_rng(0)
    states = np.cumsum(rng.random(80) < 0.25) % 2
    y = rng.normal(np.array([4, 20])[states])
    # The levels are so far apart that the states are known, and all is conjugate given them.
    stays = states[1:] == states[:-1]
    expected = {}
    for state, centre in enumerate([5, 18]):
        own, precision = stays[states[:-1] == state], 1 + np.sum(states == state)
        stay = stats.beta(1 + own.sum(), 1 + (~own).sum())
        mean = (centre + y[states == state].sum()) / precision
        expected[f"stay[{state + 1}]"] = stay.mean(), stay.std()
        expected[f"levels[{state + 1}]"] = mean, precision**-0.5
    assert_moments(solved(cc.StanModel(HIDDEN, {"y": y})), expected)
