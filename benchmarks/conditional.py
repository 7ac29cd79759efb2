"""False alarms, power and speed of the conditional verdict, on models that cannot be solved.

The correct runs are those of Stan's NUTS. The faults are planted in further such runs.
"""

import time
from functools import cache, partial

import numpy as np
from scipy import stats

import conjucheck as cc
from benchmarks.common import (
    cached,
    is_credibly_above,
    main,
    percent,
    publish,
    table,
    with_interval,
)
from benchmarks.unsolvable import MODELS, model_of, without_jacobian
from conjucheck.core.draws import Draws
from conjucheck.jobs.problems import as_judged
from conjucheck.sampling.running import sample
from conjucheck.sampling.settings import RunSettings

RUNS, FAULTY_RUNS = 100, 20
_FAULTS = "Every sd 5% too small", "One mean 0.1 sd off", "Jacobian dropped", "Normal approximation"


@cache
def problem_of(name):
    problem = as_judged(model_of(name), progress=False)
    assert not problem.posterior.is_known, name
    return problem


def run_of(name, seed, has_jacobian=True, draws=1000):
    """Return the draws of a run of NUTS."""
    model = model_of(name) if has_jacobian else without_jacobian(model_of(name))

    def make():
        found, _ = sample(cc.unsolved(model), "stanli", RunSettings(draws, 4, None, seed))
        return {"values": found.values, "divergences": found.divergences}

    stored = cached(make, "unsolvable", name, model.program, seed, draws)
    return Draws(stored["values"], int(stored["divergences"]))


def points_of(name, draws):
    return problem_of(name).chart.unconstrain(draws.values.reshape(-1, draws.values.shape[2]))


def draws_at(name, x):
    return Draws(problem_of(name).chart.constrain(x).reshape(4, len(x) // 4, -1))


@cache
def moments_of(name):
    """Return the mean, the covariance and the skewness of the coordinates in a long run."""
    x = points_of(name, run_of(name, 0, draws=10_000))
    return x.mean(axis=0), np.cov(x.T), stats.skew(x)


def narrowed(name, x, size):
    mean = moments_of(name)[0]
    return mean + (1 - size) * (x - mean)


def shifted(name, x, size, coordinate):
    return x + size * np.sqrt(np.diag(moments_of(name)[1])) * (np.arange(x.shape[1]) == coordinate)


def seed_of(rng):
    return int(rng.integers(1, 2**31))


def _correct(name, rng):
    judgement = cc.check(run_of(name, seed_of(rng)), problem_of(name)).judgement
    return judgement.p_value, judgement.verdict == "pass"


def _faulty(name, rng):
    """Return whether each fault failed, and whether the shifted variable was named first."""
    problem = problem_of(name)
    x = points_of(name, run_of(name, seed_of(rng)))
    coordinate = rng.integers(x.shape[1])
    runs = [
        draws_at(name, narrowed(name, x, 0.05)),
        draws_at(name, shifted(name, x, rng.choice([-0.1, 0.1]), coordinate)),
        run_of(name, seed_of(rng), has_jacobian=False),
        draws_at(name, rng.multivariate_normal(*moments_of(name)[:2], len(x))),
    ]
    found = [cc.check(each, problem).judgement for each in runs]
    culprit = problem.chart.variables[problem.chart.owners[coordinate]]
    is_named = found[1].findings[0].quantity in (culprit.name, *culprit.labels)
    return *(each.verdict == "fail" for each in found), is_named


def _jacobian_shift(name):
    """Return the largest error of a coordinate's mean that dropping the Jacobian causes, in sd."""
    mean, covariance, _ = moments_of(name)
    wrong = points_of(name, run_of(name, 0, has_jacobian=False, draws=10_000))
    return np.max(np.abs(wrong.mean(axis=0) - mean) / np.sqrt(np.diag(covariance)))


def false_alarms(repeat, quick):
    rows, pooled, missed = [], [], []
    for name in list(MODELS)[: 1 if quick else None]:
        p_values, passed = np.array(repeat(partial(_correct, name), name, 3 if quick else RUNS)).T
        alarms = with_interval(p_values <= 0.01), np.sum(p_values <= 0.001), percent(passed)
        rows.append([name, len(problem_of(name).posterior.labels), *alarms])
        missed += [f"false alarms: {name}"] * bool(is_credibly_above(p_values <= 0.01, 0.01))
        pooled.extend(p_values)
    pooled = np.array(pooled)
    total = (
        f"Of all {len(pooled):,} runs, {with_interval(pooled <= 0.01)} failed at 1%, and "
        f"{np.sum(pooled <= 0.001)} at the default 0.1%."
    )
    headings = ["Model", "Parameters", "Fail at 1%", "Fails at 0.1%", "Pass"]
    publish("conditional false alarms", f"{table(headings, rows)}\n\n{total}", quick)
    return missed + ["conditional false alarms"] * bool(is_credibly_above(pooled <= 0.001, 0.001))


def power(repeat, quick):
    rows, missed = [], []
    for name in list(MODELS)[: 1 if quick else None]:
        skew, shift = np.abs(moments_of(name)[2]).max(), _jacobian_shift(name)
        runs = 2 if quick else FAULTY_RUNS
        *caught, named = np.array(repeat(partial(_faulty, name), f"{name}, faulty", runs)).T
        cells = list(map(percent, caught))
        cells[1] += f", named in {percent(named[caught[1]])}"
        cells[2] += f" (moves a mean {shift:.2f} sd)" if shift < 3 else " (improper)"
        cells[3] += f" (skewness {skew:.2f})"
        rows.append([name, *cells])
        pairs = zip(_FAULTS, caught, strict=True)
        missed += [f"{fault}: {name}" for fault, own in pairs if is_credibly_above(~own, 0.1)]
    publish("conditional power", table(["Model", *_FAULTS], rows), quick)
    return missed


def speed(repeat, quick):
    """Time a judgement beside the sampling that made its draws, on data that are new."""
    rows, ratios = [], []
    cc.compare(problem_of("robust"), draws=100, progress=False)  # loads the libraries
    for name in list(MODELS)[: 1 if quick else None]:
        model = model_of(name, seed=1)
        started = time.perf_counter()
        draws, _ = sample(cc.unsolved(model), "stanli", RunSettings(1000, 4, None, 1))
        sampled = time.perf_counter()
        cc.check(draws, model)
        judging = time.perf_counter() - sampled
        ratios.append(judging / (sampled - started))
        rows.append([name, f"{judging:.2f} s", f"{sampled - started:.2f} s", f"{ratios[-1]:.1f}"])
    text = table(["Model", "`check`", "Stan's sampling", "Ratio"], rows)
    publish("conditional speed", f"{text}\n\nThe median ratio is {np.median(ratios):.1f}.", quick)
    return []


if __name__ == "__main__":
    main(__doc__, false_alarms, power, speed)
