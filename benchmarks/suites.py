"""False alarms of a whole suite, and what a baseline makes of unchanged and broken set-ups.

Real runs are made once, into pools. Each comparison is then a whole `cc.suite`, whose executor
answers every seed with the pooled run that the seed picks.
"""

import pickle
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np

import conjucheck as cc
from benchmarks.chains import sample
from benchmarks.common import is_credibly_above, main, publish, table, with_interval
from conjucheck.base.seeds import derive_seed
from conjucheck.families.registry import DEFAULT_PROBLEMS
from conjucheck.jobs.suites.cell import Cell
from conjucheck.results.suites import by_cell

# Two easy problems, and those where nutpie's verdict or efficiency varies most with the seed.
PROBLEMS = ("phones", "tiny", "empty-0.5", "empty-0.1", "empty-0.01")
LEVEL = 0.001 / len(DEFAULT_PROBLEMS)  # what each run of a default suite gets
REPEATS = (1, 20)


class Pooled(Executor):
    """Another `stream` gives every seed another run, as an upgrade may."""

    def __init__(self, pools, stream=0):
        self.pools, self.stream = pools, stream

    def submit(self, _, job, *__):
        cell, future = pickle.loads(job), Future()
        pool = self.pools[cell.problem_name]
        run = pool[derive_seed(cell.seed, self.stream) % len(pool)]
        names = {"problem": cell.problem_name, "sampler": cell.sampler_name, "seed": cell.seed}
        future.set_result((replace(run, **names), {}))
        return future


def _false_alarm(rng):
    with ThreadPoolExecutor(1) as executor:  # with an executor, its process outlives the call
        seed = int(rng.integers(2**31))
        result = cc.suite(sample, seed=seed, false_alarm=0.01, executor=executor, progress=False)
    return result.verdict != "pass"


def _far_off(problem, *, draws, chains, seed):
    """Put the first share several sd too high."""
    shapes = problem.posterior.alpha.copy()
    shapes[0] += 9 * problem.posterior.sd[0] * shapes.sum() / (1 - problem.posterior.mean[0])
    return np.random.default_rng(seed).dirichlet(shapes, (chains, draws))


def _runs(sampler, names, rng):
    settings, seed = {"false_alarm": LEVEL}, int(rng.integers(2**31))
    return [Cell(name, "", seed, cc.named_problem(name), sampler, settings)()[0] for name in names]


def _pools(repeat, sampler, names, name, size):
    batches = repeat(partial(_runs, sampler, names), name, size)
    cells = by_cell(run for batch in batches for run in batch)
    return {problem: runs for (problem, _), runs in cells.items()}


def _verdict(then, now, stream, repeats, rng):
    old, new = map(int, rng.integers(2**31, size=2))
    suite = partial(cc.suite, "exact", list(then), progress=False)
    baseline = suite(seed=old, repeats=repeats, executor=Pooled(then))
    return suite(seed=new, baseline=baseline, executor=Pooled(now, stream)).verdict


def _set_ups(nutpie, off):
    """Yield a description, the pools then and now, the new stream, and whether it is unchanged."""
    slower = [replace(run, ess_per_gradient=run.ess_per_gradient / 2) for run in nutpie["phones"]]
    wrong = {
        name: runs + off[name] * (len(runs) // len(off[name])) for name, runs in nutpie.items()
    }
    raising = {
        name: runs + [replace(run, verdict="error") for run in runs]
        for name, runs in nutpie.items()
    }
    edge = nutpie | {"phones": wrong["phones"]}
    yield "Unchanged", nutpie, nutpie, 0, True
    yield "Unchanged, but every seed gives other draws", nutpie, nutpie, 1, True
    yield "Unchanged, and one problem has always failed on half of the seeds", edge, edge, 0, True
    yield "ESS per gradient halved on one problem", nutpie, nutpie | {"phones": slower}, 0, False
    yield "Far off on half of the seeds", nutpie, wrong, 0, False
    yield "Raises on half of the seeds", nutpie, raising, 0, False


def measure(repeat, quick):
    """Publish the table, and return the targets that were missed."""
    alarms = repeat(_false_alarm, "correct", 5 if quick else 500)
    missed = ["false alarms"] * bool(is_credibly_above(alarms, 0.01))
    size, times = (5, 10) if quick else (60, 300)
    nutpie = _pools(repeat, "nutpie", PROBLEMS, "nutpie", size)
    off = _pools(repeat, _far_off, PROBLEMS, "far off", 5)
    rows = []
    for what, then, now, stream, unchanged in _set_ups(nutpie, off):
        for repeats in REPEATS:
            trial = partial(_verdict, then, now, stream, repeats)
            verdicts = np.array(repeat(trial, f"{what}, {repeats}", times))
            regressions, passes = verdicts == "fail", verdicts == "pass"
            rows.append([what, repeats, with_interval(regressions), with_interval(passes)])
            if unchanged and is_credibly_above(regressions, 0.01):
                missed.append(what)
            # Such a sampler goes unseen only if it is right on the seed of every problem.
            if what.endswith("on half of the seeds") and not unchanged:
                missed += [what] * bool(is_credibly_above(passes, 0.5 ** len(PROBLEMS)))
    text = (
        f"Of {len(alarms)} suites of correct NUTS-like chains on the default problems, at a "
        f"false-alarm rate of 1%, {with_interval(alarms)} did not pass. Each row below is {times} "
        f"comparisons of nutpie on {len(PROBLEMS)} problems with a baseline, resampled from "
        f"{size} real runs of each problem.\n\n"
    )
    headings = ["Set-up", "Repeats in the baseline", "Regression", "Exit status 0"]
    publish("suites", text + table(headings, rows), quick)
    return missed


if __name__ == "__main__":
    main(__doc__, measure)
