"""False alarms and power of calibrate's pooled verdict, beside a test of its classical ranks."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from scipy.stats import chisquare

import conjucheck as cc
from benchmarks.chains import by_parity, nuts_like, sample, sticky
from benchmarks.common import (
    is_credibly_above,
    main,
    percent,
    publish,
    table,
    with_interval,
)
from benchmarks.correct import PHONES, SPARSE

_nuts, _sticky = (
    partial(sample, process=nuts_like),
    partial(sample, process=partial(sticky, time=10)),
)

# The problem, the chains, their sd as a multiple of the right one, simulations, draws and repeats.
CASES = {
    "correct, NUTS-like": (PHONES, _nuts, 1, 20, 250, 300),
    "correct, sticky, prior 0.5": (SPARSE, _sticky, 1, 20, 250, 300),
    "correct, NUTS-like, default size": (PHONES, _nuts, 1, 200, 1000, 20),
    "means 0.04 sd off, to a side that depends on the data": (PHONES, by_parity, 1, 200, 1000, 20),
    "sd 2% too small": (PHONES, _nuts, 0.98, 200, 1000, 20),
    "sd 2% too large": (PHONES, _nuts, 1.02, 200, 1000, 20),
}


def _trial(name, rng):
    problem, sampler, ratio, simulations, draws, _ = CASES[name]
    with ThreadPoolExecutor(1) as executor:  # with an executor, the worker outlives the call
        result = cc.calibrate(
            problem,
            partial(sampler, sd=ratio),
            simulations=simulations,
            draws=draws,
            seed=int(rng.integers(2**31)),
            executor=executor,
            progress=False,
        )
    assert not result.fits["error"], result
    bins = [np.bincount(ranks // 10, minlength=10) for ranks in result.ranks.T]
    by_ranks = chisquare(bins, axis=1).pvalue.min() * len(bins)
    return result.judgement.p_value, result.verdict == "pass", by_ranks


def measure(repeat, quick):
    """Publish the table, and return the targets that were missed."""
    rows, missed = [], []
    for name, (_, _, _, simulations, draws, repeats) in CASES.items():
        runs = 2 if quick else repeats
        p_values, passed, by_ranks = np.array(repeat(partial(_trial, name), name, runs)).T
        failed, size = p_values <= 0.01, f"{runs} of {simulations} x 4 x {draws}"
        rates = with_interval(failed), percent(p_values <= 0.001), percent(passed)
        # Twenty ranks are too few for a chi-squared test.
        rows.append([name, size, *rates, percent(by_ranks <= 0.01) if simulations > 50 else ""])
        wrong = failed if name.startswith("correct") else p_values > 0.001
        missed += [name] * bool(is_credibly_above(wrong, 0.01))
    headings = ["Sampler", "Calibrations", "Fail at 1%", "Fail at 0.1%", "Pass", "Ranks, at 1%"]
    publish("calibration", table(headings, rows), quick)
    return missed


if __name__ == "__main__":
    main(__doc__, measure)
