"""The conditional verdict beside the exact one, on problems whose truth is known.

The runs are those of three named samplers on the catalogue, of the shipped bugs and of the survey.
A run's true error is the largest of any mean, in exact sd, or of any sd, as a fraction.
"""

from collections import Counter
from dataclasses import replace
from functools import cache

import numpy as np

import conjucheck as cc
from benchmarks import matrix, rows, survey
from benchmarks.bugs import trials
from benchmarks.bugs.catalogue import BUGS, problem_of
from benchmarks.common import main, publish, table
from benchmarks.runs import draws_of, versions_of
from conjucheck.base.seeds import derive_seed
from conjucheck.conditional.problem import UnsolvedModel
from conjucheck.core.abilities import HasGradient
from conjucheck.core.variables import join, split
from conjucheck.frontends.posterior import PosteriorDensity
from conjucheck.sampling.running import sample
from conjucheck.sampling.settings import RunSettings

LARGE_ERROR = 0.25
SAMPLERS = "nutpie", "metropolis", "advi"
HARD, HARD_RUNS = ("eight-schools-centred", "far-modes"), 20
_WITHOUT_DENSITY = "plane", "regions"
_VERDICTS = "pass", "inconclusive", "fail"


class _OwnDensity(PosteriorDensity):
    """A family's density and gradient. It starts at 0, and so knows nothing of the answer."""

    has_gradient = True

    def __init__(self, problem):
        super().__init__(problem)
        self.start = np.zeros(problem.dim)

    @np.errstate(all="ignore")
    def with_gradient(self, x):
        logs = self._problem.log_density(x)
        return np.where(logs < np.inf, logs, -np.inf), self._problem.gradient(x)

    def log_density(self, x):
        return self.with_gradient(x)[0]


@cache
def forced(name):
    """Return a problem as one that was not solved."""
    problem = problem_of(name)
    kind = _OwnDensity if isinstance(problem, HasGradient) else PosteriorDensity
    if name == "eight-schools":  # its own coordinates are not centred, as its model's are not
        return UnsolvedModel(_NotCentred(problem))
    return UnsolvedModel(kind(problem))


class _NotCentred(_OwnDensity):
    def constrain(self, x):
        return join(self._problem.constrain(x), self.variables)

    def unconstrain(self, columns):
        return self._problem.unconstrain(split(columns, self.variables))


@np.errstate(all="ignore")
def true_error(result):
    exact = result.problem.posterior.marginals
    sd = np.sqrt(exact.variance)
    values = result.draws.reshape(-1, result.draws.shape[2])
    errors = np.abs([(values.mean(axis=0) - exact.mean) / sd, values.std(axis=0) / sd - 1])
    return float(np.max(errors, where=np.isfinite(sd) & (sd > 0), initial=0))


def both(draws, name, title):
    """Return the exact verdict, the conditional one and the true error, or None without draws."""
    if isinstance(draws, tuple):
        return None
    draws = replace(draws, log_densities=None)  # they are those of the PyMC model
    exact, conditional = cc.check(draws, problem_of(name)), cc.check(draws, forced(name))
    found = str(exact.verdict), str(conditional.verdict), true_error(exact)
    is_missed = found[1] == "pass" and (found[2] > LARGE_ERROR or found[0] == "fail")
    if is_missed or (found[1] == "fail" and found[0] == "pass"):
        texts = (each.judgement.findings[0].text for each in (exact, conditional))
        print(title, name, *found, *texts, sep=" | ", flush=True)
    return found


def _catalogue(name, sampler, _):
    return both(matrix.run_of(name, sampler), name, sampler)


def _hard(name, number, _):
    seed = derive_seed(number, name)
    return both(draws_of("nutpie", name, seed, versions_of("nutpie", "pymc")), name, "nutpie")


def _bug(title, name, side, seed):
    settings = RunSettings(**trials.SIZE, seed=seed)
    return both(sample(problem_of(name), BUGS[title][side], settings)[0], name, (title, side))


def _survey(title, name, _):
    return both(survey.run_of(title, name, 0)[0], name, title)


def _row(title, runs):
    runs = [each for each in runs if each]
    pairs = Counter(each[:2] for each in runs)
    passed = [error for _, conditional, error in runs if conditional == "pass"]
    cells = (" / ".join(str(pairs[exact, own]) for own in _VERDICTS) for exact in _VERDICTS)
    large = sum(error > LARGE_ERROR for *_, error in runs)
    wrongly = sum(error > LARGE_ERROR for error in passed)
    return [title, len(runs), *cells, f"{wrongly} of {large}", f"{max(passed, default=0):.2f}"]


def measure(repeat, quick):
    some = slice(2 if quick else None)
    catalogue = [(name, each) for name in matrix.NAMES for each in SAMPLERS]
    cells = [
        (title, name) for title in BUGS for name in BUGS[title][2] if name not in _WITHOUT_DENSITY
    ]
    surveyed = [
        (title, name)
        for title, row in rows.merged(rows.published("survey"), {}, survey.SAMPLERS).items()
        for name in survey.PROBLEMS
        if row[name] != "time-out"
    ]
    groups = {
        "The catalogue": (_catalogue, catalogue),
        **{
            f"`{name}`, by nutpie": (_hard, [(name, number) for number in range(HARD_RUNS)])
            for name in HARD
        },
        "The shipped bugs": (_bug, [(*cell, 0) for cell in cells]),
        "Their correct twins": (_bug, [(*cell, 1) for cell in cells]),
        "The survey": (_survey, surveyed),
    }
    lines = [
        _row(title, repeat.each(trial, cases[some])) for title, (trial, cases) in groups.items()
    ]
    headings = ["Runs of", "Number", *(f"Exact: {verdict}" for verdict in _VERDICTS)]
    headings += ["Passed, of those over 0.25 sd off", "Largest error that passed"]
    publish("both verdicts", table(headings, lines), quick)
    return [f"a large error passed: {row[0]}" for row in lines if not row[-2].startswith("0 ")]


if __name__ == "__main__":
    main(__doc__, measure)
