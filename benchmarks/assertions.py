"""How often assert_sampler fails a correct sampler, what it costs, and what it catches."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.stats import binomtest

import conjucheck as cc
from benchmarks import chains
from benchmarks.common import main, publish, table, with_interval
from benchmarks.correct import PHONES, SPARSE, Imitation
from benchmarks.faults import with_sd
from conjucheck.testing import assert_sampler
from conjucheck.testing.stages import FAILS_NEEDED

CLAIM = 1e-5
RUNS_BY_STAGE = (1000, 1000, 600, 400, 400, 400)
_quarter = partial(chains.autoregressive, time=4)
CORRECT = {
    "NUTS-like": Imitation(chains.nuts_like),
    "NUTS-like, 12,3,0,0": Imitation(chains.nuts_like, SPARSE),
    "AR(1), ESS a quarter": Imitation(_quarter),
    "sticky, ESS a tenth": Imitation(partial(chains.sticky, time=10)),
    "sticky, ESS a fifth, 2 categories": Imitation(
        partial(chains.sticky, time=5), cc.named_problem("binomial")
    ),
}


def _outcome(kind, problem, rng, **settings):
    """Return the message of the assertion, or None if it held."""

    def sampler(_, *, draws, chains, seed):
        return replace(kind, size=(chains, draws))(np.random.default_rng(seed))

    try:
        assert_sampler(sampler, problem, seed=int(rng.integers(2**31)), **settings)
    except AssertionError as error:
        return str(error)
    return None


def _stage(name, stage, rng):
    kind = CORRECT[name]
    message = _outcome(kind, kind.problem, rng, draws=1000 * 2**stage, max_runs=1)
    return "accepted" if message is None else "fail" if "\n\nFAIL" in message else "undecided"


def _wrong(process, ratio, rng):
    kind = Imitation(process, cc.DirichletMultinomial([0] * 4, with_sd(ratio)))
    return _outcome(kind, PHONES, rng) is not None


def chance_of_raising(rates):
    """Return the chance that no stage accepts before the third fail.

    `rates` holds each stage's chance of a fail and of being undecided. Stages are independent, and
    any that were not measured count as never accepting.
    """
    by_fails = np.array([1.0])
    raised = 0.0
    for fail, undecided in rates:
        by_fails = np.convolve(by_fails, [undecided, fail])
        raised, by_fails = raised + by_fails[FAILS_NEEDED:].sum(), by_fails[:FAILS_NEEDED]
    return raised + by_fails.sum()


def _upper_limit(flags):
    return binomtest(int(flags.sum()), len(flags), alternative="less").proportion_ci().high


def _correct_row(repeat, name, quick):
    cells, limits, cost, reached = [], [], 0.0, 1.0
    for stage, runs in enumerate(RUNS_BY_STAGE):
        if chance_of_raising(limits) < CLAIM / 2:
            cells.append("")
            continue
        trial = partial(_stage, name, stage)
        seen = np.array(repeat(trial, f"{name}, run {stage + 1}", 5 if quick else runs))
        failed, undecided = seen == "fail", seen == "undecided"
        cells.append(f"{failed.sum()} + {undecided.sum()}")
        limits.append((_upper_limit(failed), _upper_limit(undecided)))
        cost, reached = cost + reached * 2**stage, reached * np.mean(failed | undecided)
    bound = chance_of_raising(limits)
    return [name, *cells, f"{cost:.2f}", f"{bound:.1e}"], bound


def false_alarms(repeat, quick):
    rows, bounds = zip(*(_correct_row(repeat, name, quick) for name in CORRECT), strict=True)
    stages = [f"Run {stage} ({runs})" for stage, runs in enumerate(RUNS_BY_STAGE, 1)]
    publish("stages", table(["Correct sampler", *stages, "Cost", "Bound"], rows), quick)
    return ["the bound"] if max(bounds) > CLAIM and not quick else []


def power(repeat, quick):
    caught, missed = [], []
    for name, process in (("NUTS-like", chains.nuts_like), ("AR(1), ESS a quarter", _quarter)):
        flags = [
            repeat(partial(_wrong, process, ratio), f"{name}, sd {ratio}", 5 if quick else 400)
            for ratio in (0.95, 1.05)
        ]
        caught.append([name, *map(with_interval, flags)])
        missed += [f"power: {name}"] * bool(np.mean(flags, axis=1).min() < 0.99)
    headings = ["Caught", "sd 5% too small", "sd 5% too large"]
    publish("stage power", table(headings, caught), quick)
    return missed


if __name__ == "__main__":
    main(__doc__, false_alarms, power)
