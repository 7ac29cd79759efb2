"""False alarms of a whole suite, and how often unchanged and slower set-ups trip a baseline."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

import conjucheck as cc
from benchmarks.chains import sample
from benchmarks.common import is_credibly_above, main, publish, table, with_interval

# Two easy problems, and those where nutpie's verdict or efficiency varies most with the seed.
PROBLEMS = ("phones", "tiny", "empty-0.5", "empty-0.1", "empty-0.01")


def _suite(*arguments, **settings):
    with ThreadPoolExecutor(1) as executor:  # with an executor, compiled models outlive the call
        return cc.suite(*arguments, executor=executor, progress=False, **settings)


def _nutpie(seed, baseline=None):
    return _suite("nutpie", PROBLEMS, seed=int(seed), baseline=baseline)


def _false_alarm(rng):
    return _suite(sample, seed=int(rng.integers(2**31)), false_alarm=0.01).verdict != "pass"


def _unchanged(rng):
    old, new = rng.integers(2**31, size=2)
    result = _nutpie(new, _nutpie(old))
    return result.verdict != "pass", any(c.kind == "unsteady" for c in result.baseline.changes)


def _halved(rng):
    """Pretend that the baseline got twice the ESS a gradient on the phone survey."""
    old, new = rng.integers(2**31, size=2)
    before = _nutpie(old)
    first, *others = before.runs
    runs = (replace(first, ess_per_gradient=2 * first.ess_per_gradient), *others)
    return _nutpie(new, replace(before, record=replace(before.record, runs=runs))).verdict == "fail"


def measure(repeat, quick):
    """Publish the table, and return the targets that were missed."""
    alarms = repeat(_false_alarm, "correct", 5 if quick else 500)
    tripped, unsteady = np.array(repeat(_unchanged, "unchanged", 5 if quick else 300)).T
    caught = repeat(_halved, "halved", 5 if quick else 30)
    rows = [
        [what, len(flags), with_interval(flags)]
        for what, flags in (
            ("Correct NUTS-like chains on the default problems: no pass at 1%", alarms),
            ("nutpie on five problems, against its baseline, new seed: no pass", tripped),
            ("The same: a run is noted as unsteady", unsteady),
            ("The same, with ESS a gradient halved on one problem: a regression", caught),
        )
    ]
    publish("suites", table(["Outcome", "Repeats", "Rate"], rows), quick)
    rates = {"false alarms": alarms, "unchanged set-ups": tripped}
    return [name for name, flags in rates.items() if is_credibly_above(flags, 0.01)]


if __name__ == "__main__":
    main(__doc__, measure)
