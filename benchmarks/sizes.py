"""The cost of the other families: beside az.summary, and at ten times the size."""

import time
import timeit
import tracemalloc
from functools import partial

import arviz as az
import numpy as np
from scipy import stats

import conjucheck as cc
from benchmarks.common import publish, table
from conjucheck.families.registry import PROBLEMS
from conjucheck.jobs.problems import as_problem


def seconds(call):
    """Return the least CPU time of two calls."""
    return min(timeit.repeat(call, timer=time.process_time, number=1, repeat=2))


def costs(build):
    """Time the exact posterior, a check of 4 x 1000 draws on a new problem, and az.summary."""
    problem = build()
    draws = problem.posterior.draw((4, 1000), 1)
    named = draws if isinstance(draws, dict) else {problem.posterior.variables[0].name: draws}
    fresh = [build(), build()]
    return (
        seconds(lambda: cc.exact(build())),
        seconds(lambda: cc.check(draws, fresh.pop())),
        seconds(partial(az.summary, az.from_dict({"posterior": named}))),
    )


def regression(rows, rng):
    predictors = rng.standard_normal((rows, 100))
    y = predictors @ rng.standard_normal(100) + rng.standard_normal(rows)
    prior = {"beta": stats.norm(0, 10), "sigma": stats.halfnorm(scale=5)}
    return partial(cc.LinearRegression, predictors, y, prior)


def hierarchy(groups, rng):
    prior, se = (
        {"mu": stats.norm(0, 5), "tau": stats.halfcauchy(scale=5)},
        rng.uniform(1, 3, groups),
    )
    return partial(cc.HierarchicalNormal, rng.normal(0, np.hypot(1, se)), se, prior)


def checking(build, draws=1000):
    """Return a check of exact draws. It builds the problem anew, so that nothing is cached."""
    values = as_problem(build()).posterior.draw((4, draws), 1)
    return lambda: cc.check(values, build())


def mixture(draws=1000, categories=3, components=2):
    priors = np.random.default_rng(1).uniform(1, 30, (components, categories))
    counts = np.eye(1, categories, dtype=int)[0]  # so few that every component keeps its weight
    return checking(partial(cc.DirichletMixture, counts, priors, np.ones(components)), draws)


def scipy_mixture(components):
    normals = [stats.Normal(mu=3.0 * at, sigma=1.0) for at in range(components)]
    return checking(lambda: {"x": stats.Mixture(normals)})


def beta_binomial(trials):
    return checking(lambda: {"k": stats.betabinom(trials, 2, 3)})


def prediction(groups, answers):
    counts = np.random.default_rng(1).integers(5, 100, (groups, 4))
    return partial(cc.ask, cc.DirichletMultinomial(counts), predict=answers)


def change_point(length, jump):
    rates = np.repeat([3, 3 + jump], length // 2)
    return partial(cc.PoissonChangePoint, np.random.default_rng(1).poisson(rates))


def solving(build):
    return lambda: cc.exact(build())


# What is timed, its smaller size, and a function from a size to the call.
GROWTH = (
    ("`check`, Dirichlet mixture: draws a chain", 10_000, lambda n: mixture(draws=n)),
    ("`check`, Dirichlet mixture: categories", 100, lambda n: mixture(categories=n)),
    ("`check`, Dirichlet mixture: components", 10, lambda n: mixture(components=n)),
    ("`check`, SciPy's `Mixture`: components", 10, scipy_mixture),
    ("`check`, beta-binomial: trials", 100_000, beta_binomial),
    ("`ask`, `predict=100`: groups", 500, partial(prediction, answers=100)),
    ("`ask`, `predict=1_000_000`: groups", 10, partial(prediction, answers=10**6)),
    ("`exact`, no real change: counts", 2000, lambda n: solving(change_point(n, 0))),
    ("`check`, no real change: counts", 2000, lambda n: checking(change_point(n, 0))),
    ("`exact`, a real change: counts", 2000, lambda n: solving(change_point(n, 1))),
    ("`check`, a real change: counts", 2000, lambda n: checking(change_point(n, 1))),
)


def peak_megabytes(call):
    """Return the most that a call holds at once. Tracing slows it, so it is not the timed one."""
    tracemalloc.start()
    call()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak / 1e6


def growth(name, size, prepare):
    larger = prepare(10 * size)
    short, long = seconds(prepare(size)), seconds(larger)
    times = [f"{short:.2g} s", f"{long:.2g} s", f"{long / short:.1f}"]
    return [name, f"{size:,}", *times, f"{peak_megabytes(larger):,.0f} MB"]


def row(name, exact, check, summary):
    return [name, f"{exact:.2g} s", f"{check:.2g} s", f"{summary:.2g} s", f"{check / summary:.2g}"]


if __name__ == "__main__":
    rng = np.random.default_rng(1)
    named = {name: costs(entry.build) for name, entry in PROBLEMS.items()}
    slowest = sorted(named, key=lambda name: -named[name][1])[:4]
    rows = [row(f"`{name}`", *named[name]) for name in slowest]
    rows += [row(f"{n:,} rows, 100 predictors", *costs(regression(n, rng))) for n in (10**5, 10**6)]
    rows += [row(f"{n:,} groups", *costs(hierarchy(n, rng))) for n in (100, 1000, 9998)]
    late = [
        n for n, (exact, ours, theirs) in named.items() if exact > 1 or ours > max(1, 3 * theirs)
    ]
    remark = (
        f"The first four rows are the slowest to check of the {len(named)} named problems. For "
        f"{len(named) - len(late)} of them, `exact` takes under a second, and `check` takes under "
        "a second or at most three times as long as `az.summary`."
    )
    publish(
        "sizes",
        f"{table(['Problem', '`exact`', '`check`', '`az.summary`', 'Ratio'], rows)}\n\n{remark}",
    )
    heads = ["What grows", "Size", "Time", "At ten times the size", "Ratio", "Peak memory there"]
    publish("growth", table(heads, [growth(*case) for case in GROWTH]))
