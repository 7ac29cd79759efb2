"""Wrong runs that a check of means and spreads alone would pass. None of them may pass."""

from functools import cache, partial

import numpy as np
from scipy import special, stats

import conjucheck as cc
from benchmarks import chains
from benchmarks.common import percent, publish, table
from benchmarks.judging import explained, judgement_of
from benchmarks.targets import target
from conjucheck.jobs.problems import as_problem

_SIZE = (4, 1000)


def _nuts(name, rng):
    return target(name)(chains.nuts_like(rng, (*_SIZE, target(name).dim)))


def _in_valley(share, rng):
    """Move some draws to between the modes, one by one or in one stay."""
    name = str(rng.choice(["far-modes", "two-modes"]))
    low, high = {"far-modes": (0.06, 0.19), "two-modes": (0.25, 0.35)}[name]
    draws, count = _nuts(name, rng), round(share * np.prod(_SIZE))
    stays = name == "far-modes" and rng.random() < 0.5
    moved = np.arange(count) + 200 if stays else rng.choice(np.prod(_SIZE), count, replace=False)
    draws.reshape(-1, 2)[moved] = [0, 1] + rng.uniform(low, high, (count, 1)) * [1, -1]
    return draws, target(name).problem


_LISTED = as_problem({"k": stats.rv_discrete(values=([0, 0.5, 1], [0.475, 0.05, 0.475]))})


def _lost_value(rng):
    if rng.random() < 0.5:
        return rng.integers(0, 2, _SIZE), _LISTED
    name = str(rng.choice(["Poisson(5)", "coal"]))
    draws = target(name)(rng.standard_normal((4, 1300, target(name).dim)))
    lost = {"Poisson(5)": 9, "coal": 42}[name]
    return np.stack([own[own[:, 0] != lost][:1000] for own in draws]), target(name).problem


def _shuffled_apart(digits, rng):
    name = str(rng.choice(["longley", "eight-schools"]))
    draws = rng.permuted(_nuts(name, rng), axis=1)
    return chains.to_digits(draws, digits), target(name).problem


def _false_correlation(rng):
    """The phone survey with right marginals, saved in steps of about half an sd."""
    normals = chains.nuts_like(rng, (*_SIZE, 3))
    normals[..., 2] = 0.3 * normals[..., 1] + np.sqrt(1 - 0.3**2) * normals[..., 2]
    return target("phones")(normals).round(2), target("phones").problem


@cache
def _rates(count):
    return cc.GammaPoisson([30] * count, shape=1, rate=1)


def _as_rates(normals):
    count = normals.shape[2]
    return np.exp(chains.to_log_gammas(normals, [31] * count)) / 2, _rates(count)


def _fixed_total(count, rng):
    rates, problem = _as_rates(rng.standard_normal((*_SIZE, count)))
    return rates * (15.5 * count) / rates.sum(axis=2, keepdims=True), problem


def _one_direction(variance, rng, count=200):
    """Give a random contrast of the rates this variance in place of 1."""
    normals, unit = chains.nuts_like(rng, (*_SIZE, count)), rng.choice([-1, 1], count) / count**0.5
    normals += (variance**0.5 - 1) * (normals @ unit)[..., None] * unit
    return _as_rates(normals / np.sqrt(1 + (variance - 1) / count))


def _heavy_tailed(rng):
    """Scale the distance from the median by 1.25, where there is no sd or it has no error bar."""
    problem = _HEAVY[rng.integers(len(_HEAVY))]
    return 1.25 * problem["x"].rvs((4, 5000), random_state=rng), problem, 0.1


_HEAVY = [as_problem({"x": law}) for law in (stats.cauchy(), stats.t(2), stats.t(3))]
# Each kind's maker, and the share of the runs that it gets.
KINDS = {
    "3% of the draws in a valley": (partial(_in_valley, 0.03), 1),
    "a discrete value that never occurs": (_lost_value, 1),
    **{
        f"columns shuffled apart, {digits} digits": (partial(_shuffled_apart, digits), 0.5)
        for digits in (6, 2)
    },
    "a false correlation of 0.3, 2 decimals": (_false_correlation, 1),
    "200 rates with a fixed total": (partial(_fixed_total, 200), 0.2),
    "1000 rates with a fixed total": (partial(_fixed_total, 1000), 0.1),
    "200 rates with a fixed contrast": (partial(_one_direction, 0), 0.2),
    "200 rates with a common factor of either sign": (partial(_one_direction, 4), 0.2),
    "heavy tails, 25% too wide, at a tolerance of 0.1": (_heavy_tailed, 1),
}


def verdict_of(name, rng):
    draws, problem, *tolerance = KINDS[name][0](rng)
    return judgement_of(draws, problem, tolerance=next(iter(tolerance), None)).verdict


def _other_model(rng):
    """Return whether exact draws under another prior are blamed on a missed neck or mode."""
    if rng.random() < 0.5:
        problem = target("eight-schools").problem
        tau = stats.gamma(rng.uniform(3, 8), scale=rng.uniform(0.7, 1.3))
        other = cc.HierarchicalNormal(problem.y, problem.se, {"mu": stats.norm(0, 5), "tau": tau})
        draws = other.posterior.draw(_SIZE, rng)
    else:
        problem = target("far-modes").problem
        shapes = np.array([50, 52]) * rng.choice([0.5, 0.8, 1.3, 2])
        draws = special.softmax(chains.to_log_gammas(rng.standard_normal((*_SIZE, 2)), shapes), 2)
    return any(name.endswith("-missed") for name in explained(draws, problem)[1])


def measure(repeat, quick):
    """Publish the table, and return the targets that were missed."""
    rows, missed = [], []
    for name, (_, share) in KINDS.items():
        runs = 1 if quick else round(100 * share)
        verdicts = np.array(repeat(partial(verdict_of, name), name, runs))
        rows.append([name, runs, *(percent(verdicts == each) for each in cc.Verdict)])
        if np.any(verdicts == "pass"):
            missed.append(f"wrong draws passed: {name}")
    blamed = repeat(_other_model, "another model", 4 if quick else 100)
    remark = (
        f"Of {len(blamed)} runs of exact draws from another model, which left a neck or a mode "
        f"unvisited, {sum(blamed)} were blamed on that region."
    )
    headings = ["Wrong runs", "Runs", "Pass", "Fail", "Inconclusive"]
    publish("wrong", f"{table(headings, rows)}\n\n{remark}", quick)
    return missed + (["a region blamed"] if np.mean(blamed) > 0.1 else [])
