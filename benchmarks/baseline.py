"""How often an unchanged nutpie set-up trips a baseline, and how often a slower one does."""

import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

import conjucheck as cc
from benchmarks.common import is_credibly_above, is_quick, publish, repeater, table, with_interval

# Two easy problems, and those where nutpie's verdict or efficiency varies most with the seed.
PROBLEMS = ("phones", "tiny", "empty-0.5", "empty-0.1", "empty-0.01")


def _suite(seed, baseline=None):
    with ThreadPoolExecutor(1) as executor:  # with an executor, compiled models outlive the call
        settings = {"executor": executor, "progress": False, "baseline": baseline}
        return cc.suite("nutpie", PROBLEMS, seed=int(seed), **settings)


def _kinds(result):
    return {change.kind for change in result.baseline.changes}


def _unchanged(rng):
    old, new = rng.integers(2**31, size=2)
    result = _suite(new, _suite(old))
    return result.verdict != "pass", "unsteady" in _kinds(result)


def _halved(rng):
    """Pretend that the baseline got twice the ESS a gradient on the phone survey."""
    old, new = rng.integers(2**31, size=2)
    before = _suite(old)
    first, *others = before.runs
    runs = (replace(first, ess_per_gradient=2 * first.ess_per_gradient), *others)
    return _suite(new, replace(before, record=replace(before.record, runs=runs))).verdict == "fail"


if __name__ == "__main__":
    quick = is_quick(__doc__)
    with repeater() as repeat:
        tripped, unsteady = np.array(repeat(_unchanged, "unchanged", 5 if quick else 300)).T
        caught = repeat(_halved, "halved", 5 if quick else 30)
    rows = [
        ["Unchanged, new seed: exit status not 0", len(tripped), with_interval(tripped)],
        ["The same: a run is noted as unsteady", len(unsteady), with_interval(unsteady)],
        ["ESS a gradient halved on one problem: exit status 1", len(caught), with_interval(caught)],
    ]
    publish("baseline", table(["Against a baseline", "Pairs of suites", "Rate"], rows), quick)
    sys.exit("Missed: unchanged set-ups trip" if is_credibly_above(tripped, 0.01) else 0)
