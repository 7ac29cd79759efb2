"""Public samplers on the catalogue. `make survey` installs them, and runs this.

A package's runs are cached until its version changes, or its entry in `_REVISIONS` does.
"""

import os
from collections import Counter

import numpy as np

import conjucheck as cc
from benchmarks import rows
from benchmarks.common import CACHE, DOCS, publish, table
from benchmarks.runs import draws_of, versions_of
from benchmarks.survey_notes import EXPLAINED
from conjucheck.base.seeds import derive_seed
from conjucheck.report.plots import plot_matrix
from conjucheck.results.suites import SuiteRun

SEEDS = 3
# A run that fails is made again with so many times the warm-up and the draws.
LONGER = 4
PROBLEMS = ("phones", "tiny", "empty-0.5", "huge", "births", "midges", "cement", "eight-schools")
PROBLEMS += ("eight-schools-centred", "two-modes", "far-modes", "wall", "covariance", "coal")
_MOVES = ("Stretch", "Walk", "KDE", "DE", "DESnooker", "Gaussian")
# The package, the adapter, the draws per chain, the warm-up, and further options.
SAMPLERS = {
    "Stan NUTS": ("cmdstanpy", "stan", 1000, 1000, {}),
    "BlackJAX NUTS": ("blackjax", "nuts", 1000, 1000, {}),
    "BlackJAX MALA": ("blackjax", "mala", 10_000, 2000, {}),
    "BlackJAX MCLMC": ("blackjax", "mclmc", 10_000, None, {}),
    "NumPyro NUTS": ("numpyro", "nuts", 1000, 1000, {}),
    "NumPyro BarkerMH": ("numpyro", "barker", 10_000, 2000, {}),
    "NumPyro AIES": ("numpyro", "affine_invariant", 2000, 1000, {}),
    "NumPyro ESS": ("numpyro", "ensemble_slice", 500, 500, {}),
    **{
        f"emcee {move}": ("emcee", "sample", 2000, 1000, {"move": f"{move}Move"}) for move in _MOVES
    },
    "zeus": ("zeus-mcmc", "sample", 500, 500, {}),
    "dynesty": ("dynesty", "sample", 1, None, {"nlive": 500}),
    "Mici HMC": ("mici", "sample", 1000, 500, {}),
}
# Raise a number when you change that adapter.
_REVISIONS = {"zeus-mcmc": 1, "numpyro": 1}
TOLERANCES = {"BlackJAX MCLMC": 0.1}
LEVEL = 0.001 / len(PROBLEMS) / SEEDS
# From the least alarming to the most.
_SIGNS = {"pass": "✓", "inconclusive": "?", "fail": "✗", "error": "!"}


def run_of(title, problem, number, longer=1):
    """Return the draws of one run, as `draws_of` does, and its seed."""
    package, function, draws, tune, options = SAMPLERS[title]
    module = f"examples.survey.with_{package.partition('-')[0]}"
    sampler, seed = (
        function if function == "stan" else f"{module}:{function}",
        derive_seed(number, title, problem),
    )
    options = {
        name: value * longer if name == "nlive" else value for name, value in options.items()
    }
    key = sampler, versions_of(package), *[_REVISIONS.get(package)] * (package in _REVISIONS)
    size = draws * longer, tune and tune * longer
    return draws_of(sampler, problem, seed, key, *size, **options), seed


def judged(title, problem, number, longer=1):
    """Return the record of one run."""
    found, seed = run_of(title, problem, number, longer)
    if isinstance(found, tuple):
        return SuiteRun(problem, title, seed, *found)
    settings = {"false_alarm": LEVEL, "tolerance": TOLERANCES.get(title)}
    result = cc.check(found, cc.named_problem(problem), **settings)
    ess, causes = result.diagnostics.least_ess, tuple(cause.name for cause in result.causes)
    return SuiteRun(
        problem,
        title,
        seed,
        str(result.verdict),
        " ".join(result.judgement.doubts) or result.judgement.findings[0].text,
        causes,
        r_hat=result.diagnostics.worst_r_hat,
        ess_per_gradient=ess / found.gradients if found.gradients and ess > 0 else None,
    )


def cell(title, problem, _):
    """Return the runs, and why the sampler failed if it did."""
    if "TimeoutError" in (first := judged(title, problem, 0)).reason:
        return [first], "time-out"
    runs = [first, *(judged(title, problem, number) for number in range(1, SEEDS))]
    bad = [number for number, run in enumerate(runs) if run.verdict in ("fail", "error")]
    if not bad:
        return runs, ""
    keys, seen = ((title, problem), (None, problem), (title, None)), [runs[at] for at in bad]
    if not (why := next(filter(None, map(EXPLAINED.get, keys)), "")):
        seen.append(judged(title, problem, bad[0], LONGER))
        why = "short" if seen[-1].verdict == "pass" else "unexplained"
    accounts = (f"{run.verdict} {run.r_hat} {run.reason} {run.causes}" for run in seen)
    print(title, problem, why, *accounts, sep=" | ", flush=True)
    return runs, why


def _text(runs, why):
    counts = Counter(run.verdict for run in runs)
    if "skipped" in counts or why == "time-out":
        return why
    signs = "".join(sign * counts[verdict] for verdict, sign in _SIGNS.items())
    rates = [run.ess_per_gradient for run in runs if run.verdict == "pass" and run.ess_per_gradient]
    efficiency = f"{float(f'{1000 * np.median(rates):.2g}'):g}" if rates else ""
    return f"{signs} {why or efficiency}".strip()


def worst_in(text):
    """Return the most alarming verdict in a cell of the table."""
    if text == "time-out":
        return "error"
    verdicts = [verdict for verdict, sign in _SIGNS.items() if sign in text]
    return verdicts[-1] if verdicts else "skipped"


def _draw(texts):
    """Draw the picture from the table, so that it also shows the rows that were kept."""
    runs = [
        SuiteRun(problem, title, 0, worst_in(texts[title][problem]))
        for problem in PROBLEMS
        for title in texts
    ]
    figure = plot_matrix(runs, across=9)
    figure.savefig(DOCS / "survey.png", dpi=100, metadata={"Software": None})


def measure(titles, repeat, quick):
    """Publish the table and its picture, and return the fails that nobody has looked into."""
    is_whole = len(titles) == len(SAMPLERS)
    if quick and is_whole:
        titles = ["dynesty", "zeus"]
    problems = ["tiny"] if quick else PROBLEMS
    shown = titles if quick else SAMPLERS
    packages = dict.fromkeys(SAMPLERS[title][0] for title in shown)
    versions = rows.versions_line(versions_of(*packages, "jax"))
    if not (quick or is_whole):
        rows.require_versions(rows.published("survey"), versions)
    cases = [(title, problem) for problem in problems for title in titles]
    cells = dict(zip(cases, repeat.each(cell, cases), strict=True))
    measured = {title: {name: _text(*cells[title, name]) for name in problems} for title in titles}
    texts = rows.merged(rows.published("survey"), measured, shown)
    lines = [[title, *(texts[title][name] for name in problems)] for title in texts]
    publish("survey", f"{table(['', *problems], lines)}\n\n{versions}", quick)
    if not quick:
        _draw(texts)
    return [f"an explanation of {case}" for case, (_, why) in cells.items() if why == "unexplained"]


if __name__ == "__main__":
    # The seeds of a cell share their compiled code.
    os.environ["JAX_COMPILATION_CACHE_DIR"] = str(CACHE / "jax")
    os.environ["JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS"] = "0"
    rows.main(__doc__, measure, SAMPLERS)
