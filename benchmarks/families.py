"""False alarms, power and real runs on the hard families. benchmarks.verdict includes this."""

from functools import cache, partial

import numpy as np
from scipy.special import ndtr

import conjucheck as cc
from benchmarks import chains, slow_chains
from benchmarks.common import DOCS, is_credibly_above, main, percent, publish, table, with_interval
from benchmarks.judging import judgement_of
from benchmarks.runs import draws_of, versions_of
from conjucheck.core.variables import join

NAMES = ("midges", "cement", "longley", "eight-schools", "two-modes", "far-modes", "wall")
NAMES += ("covariance", "coal")
RUNS = 400
_ONE_PARAMETER = ("two-modes", "far-modes", "wall")
_SCORES = np.linspace(-7, 7, 1401)
_problem = cache(cc.named_problem)


def _exact(name, rng, size=(4, 1000)):
    posterior = _problem(name).posterior
    return join(posterior.draw(size, rng), posterior.variables)


def _rounded(name, rng):
    return chains.to_digits(_exact(name, rng), 6)


def _slow(chain, draws, settings, name, rng):
    """Run four chains from exact starts, and keep 1000 evenly spaced draws of each."""
    paths = [chain(rng, start, draws, *settings) for start in _exact(name, rng, 4)]
    return np.array(paths)[:, :: draws // 1000]


_SCHOOLS, _COUNTS = _problem("eight-schools"), _problem("coal").counts
_gibbs = partial(_slow, slow_chains.gibbs_on_schools)
KINDS = {
    **{f"{name}: exact draws": _exact for name in NAMES},
    "eight-schools: 6 digits": _rounded,
    "covariance: 6 digits": _rounded,
    "eight-schools: Gibbs": partial(_gibbs, 1000, (_SCHOOLS.y, _SCHOOLS.se)),
    "eight-schools: Gibbs, every 20th draw": partial(_gibbs, 20_000, (_SCHOOLS.y, _SCHOOLS.se)),
    "wall: Metropolis": partial(_slow, slow_chains.metropolis_at_the_wall, 1000, (1.5,)),
    "wall: Metropolis, every 10th draw": partial(
        _slow, slow_chains.metropolis_at_the_wall, 10_000, (1.5,)
    ),
    "coal: Metropolis": partial(_slow, slow_chains.metropolis_on_the_change, 1000, (_COUNTS,)),
}


def _correct(title, rng):
    name = title.partition(":")[0]
    judgement = judgement_of(KINDS[title](name, rng), _problem(name))
    return judgement.p_value, judgement.verdict == "pass"


def false_alarms(repeat, quick):
    rows, pooled, missed = [], [], []
    for title in KINDS:
        p_values, passed = np.array(repeat(partial(_correct, title), title, 3 if quick else RUNS)).T
        rows.append(
            [title, with_interval(p_values <= 0.01), np.sum(p_values <= 0.001), percent(passed)]
        )
        missed += [f"false alarms: {title}"] * bool(is_credibly_above(p_values <= 0.01, 0.01))
        pooled.extend(p_values <= 0.001)
    total = (
        f"At the default 0.1%, {sum(pooled)} of {len(pooled):,} failed: {with_interval(pooled)}."
    )
    headings = ["Correct runs", "Fail at 1%", "Fails at 0.1%", "Pass"]
    publish("family false alarms", f"{table(headings, rows)}\n\n{total}", quick)
    return missed + ["false alarms of the families"] * bool(is_credibly_above(pooled, 0.001))


@cache
def _quantiles(name):
    """Each column's value at each of the normal scores."""
    return _problem(name).posterior.marginals.quantile(ndtr(_SCORES)[:, None]).T


def _rescaled(name, values, ratio):
    """Widen or narrow each continuous column on the normal scale, which keeps it in its support."""
    found = values.copy()
    for at, own in list(enumerate(_quantiles(name)))[name == "coal" :]:
        scores = np.interp(values[..., at], own, _SCORES)
        found[..., at] = np.interp(ratio * scores, _SCORES, own)
    return found / found.sum(axis=-1, keepdims=True) if name.endswith("modes") else found


@cache
def _true_errors(name, ratio):
    """Return the largest errors of a mean and an sd that `_rescaled` causes, by quadrature."""
    exact, middles = _problem(name).posterior.marginals, np.linspace(-6.5, 6.5, 20_001)
    weights = np.exp(-(middles**2) / 2) / np.exp(-(middles**2) / 2).sum()
    moved = np.array([np.interp(ratio * middles, _SCORES, own) for own in _quantiles(name)])
    mean, sd = moved @ weights, np.sqrt(exact.variance)
    spread = np.sqrt((moved - mean[:, None]) ** 2 @ weights)
    return np.abs([(mean - exact.mean) / sd, spread / sd - 1])[:, name == "coal" :].max(axis=1)


def _faulty(name, rng):
    problem, values = _problem(name), _exact(name, rng)
    wrong = [_rescaled(name, values, ratio) for ratio in (0.95, 1.05)]
    if len(variables := problem.posterior.variables) > 1:
        first = slice(variables[0].size)
        wrong.append(values.copy())
        wrong[-1][..., first] = _exact(name, rng)[..., first]
    ratio = float(rng.choice([0.97, 0.99, 1.01, 1.03]))
    bounds = judgement_of(_rescaled(name, values, ratio), problem).rules_out
    pairs = zip(_true_errors(name, ratio), (bounds.mean, bounds.sd), strict=True) if bounds else ()
    covered = [all(bound is None or error <= bound for error, bound in pairs)] * bool(bounds)
    return [judgement_of(each, problem).verdict == "fail" for each in wrong], covered


def power(repeat, quick):
    rows, held = [], []
    for name in NAMES:
        runs = 2 if quick else RUNS if name in _ONE_PARAMETER else 100
        caught, covered = zip(*repeat(partial(_faulty, name), name, runs), strict=True)
        rates = [*map(percent, np.transpose(caught)), ""][:3]
        held.extend(own := [each for run in covered for each in run])
        rows.append([name, *rates, f"{sum(own)} of {len(own)}"])
    headings = ["Caught", "5% too narrow", "5% too wide", "A variable from another run"]
    publish("family power", table([*headings, "Bounds that held"], rows), quick)
    return ["coverage of the families"] * bool(is_credibly_above(np.logical_not(held), 0.01))


def _real(name, rng):
    draws = draws_of("nutpie", name, int(rng.integers(2**31)), versions_of("nutpie", "pymc"))
    result = cc.check(draws, problem := _problem(name))
    lowest = problem.posterior.marginals.cdf(draws.values.min(axis=(0, 1)))
    named = any(cause.name.endswith("-missed") for cause in result.causes)
    unvisited = lowest[1] if name.startswith("eight") else lowest[0]
    return result.verdict, named, unvisited, result.diagnostics.worst_r_hat, draws.divergences


def real_runs(repeat, quick):
    rows, missed = [], []
    for name in () if quick else ("eight-schools", "eight-schools-centred", "far-modes", "wall"):
        runs = repeat(partial(_real, name), f"nutpie on {name}", 20)
        verdicts, named, unvisited, r_hat, divergences = map(np.array, zip(*runs, strict=True))
        counts = [np.sum(verdicts == each) for each in cc.Verdict]
        figures = f"{np.median(unvisited):.1%}", f"{np.median(r_hat):.3f}"
        rows.append([name, *counts, named.sum(), *figures, f"{np.median(divergences):,.0f}"])
        unnamed = (unvisited > 0.05) & ((verdicts == "pass") | ~named)
        too_few = name in ("eight-schools", "wall") and counts[0] < 19
        missed += [f"real runs: {name}"] * bool(unnamed.any() or too_few)
    headings = ["", "Pass", "Fail", "Inconclusive", "Region named", "Mass below all draws", "R-hat"]
    publish("real runs", table([*headings, "Divergences"], rows), quick)
    return missed


def funnel(_, quick):
    if not quick:
        result = cc.compare(_problem("eight-schools-centred"), seed=1, progress=False)
        result.plot_pairs().savefig(DOCS / "funnel.png", dpi=100, metadata={"Software": None})
    return []


MEASURES = funnel, real_runs, power, false_alarms

if __name__ == "__main__":
    main(__doc__, *MEASURES)
