"""False alarms and power on weighted draws and particles, and the verdicts at a tolerance."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import special

from benchmarks import chains, faults, particles
from benchmarks.common import is_credibly_above, main, percent, publish, table, with_interval
from benchmarks.correct import PHONES
from benchmarks.judging import assessment_of
from benchmarks.targets import DISCRETE, FAMILIES, target
from conjucheck.checks.verdict.assessment import assess
from conjucheck.core.levels import Levels

RUNS = 400


class Method(NamedTuple):
    """A way of making draws, the targets that it takes turns on, and how its draws are saved."""

    make: Callable
    targets: tuple[str, ...] = ("phones",)
    save: Callable = np.asarray

    def assess(self, rng, sd=1.0):
        """Return the assessment of a run that is `sd` times too wide, and its log weights."""
        chosen = target(str(rng.choice(self.targets)))
        scores, logs = self.make(rng, chosen.dim)
        return assessment_of(self.save(chosen(sd * scores)), chosen.problem, logs), logs


def _importance(**proposal):
    return Method(partial(particles.importance, **proposal))


def _rounded(ess, decimals, targets):
    return Method(
        partial(particles.resampled, ess=ess), targets, partial(np.round, decimals=decimals)
    )


def _everywhere(make, **settings):
    return Method(partial(make, **settings), FAMILIES)


_slow = partial(chains.autoregressive, time=5)
KINDS = {
    **{
        f"Importance sampling, {sd} times too wide": _importance(sd=sd)
        for sd in (5.9, 4.7, 3.3, 1.5)
    },
    **{f"Importance sampling, {shift} sd off": _importance(shift=shift) for shift in (0.5, 1)},
    **{f"Importance sampling, {sd} times as wide": _importance(sd=sd) for sd in (0.85, 0.7, 0.5)},
    "Reweighted MCMC, 4 chains": _importance(sd=1.5, process=_slow, size=(4, 1000)),
    **{
        f"SMC, {count} particles": Method(partial(particles.sequential, particles=count))
        for count in (100, 2000)
    },
    **{
        f"Nested sampling, {live} live points": Method(partial(particles.nested, live=live))
        for live in (20, 100, 500)
    },
    "Nested sampling, 300 live points *": _everywhere(particles.nested, live=300),
    "Dynamic nested sampling, 1000 live points *": _everywhere(particles.dynamic_nested, live=1000),
    "Importance sampling from a Laplace approximation *": _everywhere(particles.laplace),
    "Importance sampling from a flat proposal *": _everywhere(particles.flat_proposal),
    "Falling step sizes as weights, ESS 60 *": _everywhere(particles.step_sizes, time=66),
    "Rising and falling step sizes, ESS 400 *": _everywhere(
        particles.step_sizes, time=10, cosine=True
    ),
    "Resampled, discrete, ESS 320": Method(partial(particles.resampled, ess=0.08), DISCRETE),
    "Resampled, discrete, ESS 80": Method(partial(particles.resampled, ess=0.02), DISCRETE),
    "Resampled, 1 decimal, ESS 600": _rounded(0.15, 1, ("normal", "wall", "births")),
    "Resampled, 2 decimals, ESS 600 *": _rounded(0.15, 2, FAMILIES),
    "Resample-move SMC, 3 moves *": _everywhere(particles.resample_move, moves=3),
    "Resample-move SMC, 3 short moves *": _everywhere(particles.resample_move, moves=3, step=1),
    "Nested sampling, resampled *": _everywhere(particles.nested_and_resampled, live=200),
    "Antithetic halves *": _everywhere(particles.antithetic),
    "Quasi-random points, cut into chains *": _everywhere(particles.quasi_random),
}


def _trial(name, rng):
    assessment, logs = KINDS[name].assess(rng)
    judgement, errors = assessment.judgement, assessment.workings.margins.errors
    wrong = KINDS[name].assess(rng, sd=0.85)[0].judgement.verdict if rng.random() < 0.2 else ""
    ess = np.nan if logs is None else 1 / np.sum(special.softmax(logs) ** 2)
    misses = np.mean([not each.low <= 0 <= each.high for each in errors])
    return judgement.p_value, judgement.verdict == "pass", ess, misses, wrong


def weighted(repeat, quick):
    rows, pooled, uncovered, missed = [], [], [], []
    for name in KINDS:
        runs = repeat(partial(_trial, name), name, 4 if quick else RUNS)
        p_values, passed, ess, misses, wrong = map(np.array, zip(*runs, strict=True))
        rates = with_interval(p_values <= 0.01), np.sum(p_values <= 0.001), percent(passed)
        size = "" if np.isnan(ess).all() else f"{np.median(ess):,.0f}"
        rows.append([name, size, *rates, percent(wrong[wrong != ""] == "fail")])
        pooled.extend(p_values <= 0.001)
        uncovered.extend(misses[passed])
        if is_credibly_above(p_values <= 0.01, 0.01):
            missed.append(f"weights: {name}")
    if is_credibly_above(pooled, 0.001):
        missed.append("false alarms of weights and particles")
    headings = ["Correct draws", "ESS of the weights", "Fail at 1%", "Fails at 0.1%", "Pass"]
    total = (
        f"At the default 0.1%, {sum(pooled)} of {len(pooled):,} failed: {with_interval(pooled)}. "
        f"In the passes, {np.mean(uncovered):.2%} of the 99.9% intervals of errors missed 0."
    )
    publish("weights", f"{table([*headings, 'Caught if 15% too narrow'], rows)}\n\n{total}", quick)
    return missed


def _tolerant(shapes, rng):
    draws = chains.to_simplex(chains.nuts_like(rng, (4, 1000, 4)), shapes)
    return assess(draws, PHONES.posterior, Levels(tolerance=0.1)).judgement.verdict


def tolerance(repeat, quick):
    rows, missed = [], []
    for percentage in (0, 3, 10, -10, 20):
        name, trial = f"{percentage:+}%", partial(_tolerant, faults.with_sd(1 + percentage / 100))
        verdicts = np.array(repeat(trial, name, 10 if quick else RUNS))
        rows.append(
            [name, *(percent(verdicts == each) for each in ("pass", "inconclusive", "fail"))]
        )
        wrong = (verdicts == "fail") * (abs(percentage) <= 10) | (verdicts == "pass") * (
            abs(percentage) >= 10
        )
        missed += [f"tolerance: {name}"] * bool(is_credibly_above(wrong, 0.002))
    publish(
        "tolerance", table(["True error of every sd", "Pass", "Inconclusive", "Fail"], rows), quick
    )
    return missed


MEASURES = weighted, tolerance

if __name__ == "__main__":
    main(__doc__, *MEASURES)
