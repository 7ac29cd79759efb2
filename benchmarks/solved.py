"""False alarms and power on solved models. benchmarks.verdict includes this.

The correct draws never come from the solver: they are a family's, or made forward or by rejection.
"""

from functools import cache, partial

import numpy as np
from scipy import special, stats

import conjucheck as cc
from benchmarks.common import is_credibly_above, main, percent, publish, table, with_interval
from benchmarks.judging import judgement_of
from conjucheck.core.posterior import discrete_columns
from conjucheck.core.variables import join, split

RUNS, FAULTY_RUNS = 400, 100
SIZE = 4, 1000
_DOSES, _DEATHS = np.array([-0.86, -0.30, -0.05, 0.73]), np.array([0, 1, 3, 5])
_SCALE = np.array([[1, 0.9, 0, 0.3], [0.9, 1, 0, 0.3], [0, 0, 4, 1], [0.3, 0.3, 1, 9]])


def _family(name):
    problem = cc.named_problem(name)
    return problem, lambda rng: problem.posterior.draw(SIZE, rng)


def _bioassay(pm):
    pm.Binomial("y", 5, logit_p=pm.Flat("a") + pm.Flat("b") * _DOSES, observed=_DEATHS)


def _by_rejection(rng):
    proposal = stats.multivariate_t([1.1, 10], [[1.6, 5], [5, 40]], df=3, seed=rng)
    points = proposal.rvs(30_000)
    logits = points[:, :1] + points[:, 1:] * _DOSES
    logs = (_DEATHS * logits - 5 * np.logaddexp(0, logits)).sum(axis=1) - proposal.logpdf(points)
    assert logs.max() < -1.3
    kept = points[np.log(rng.random(len(logs))) < logs + 1.3][: np.prod(SIZE)]
    return dict(zip("ab", kept.T.reshape(2, *SIZE), strict=True))


def _two_scales(pm):
    groups = pm.Normal("groups", pm.StudentT("mu", 6), pm.HalfNormal("tau"), shape=3)
    pm.Normal("members", groups, pm.Gamma("sigma", 4, 4), shape=(2, 3))


def _two_scales_forward(rng):
    mu, tau, sigma = (
        rng.standard_t(6, SIZE),
        np.abs(rng.normal(size=SIZE)),
        rng.gamma(4, 1 / 4, SIZE),
    )
    groups = rng.normal(mu[..., None], tau[..., None], (*SIZE, 3))
    members = rng.normal(groups[:, :, None], sigma[..., None, None], (*SIZE, 2, 3))
    return {"mu": mu, "tau": tau, "groups": groups, "sigma": sigma, "members": members}


def _shares(pm):
    pm.Beta("theta", pm.Gamma("a", 8, 2), pm.Gamma("b", 8, 1), shape=6)


def _shares_forward(rng):
    a, b = rng.gamma(8, 1 / 2, SIZE), rng.gamma(8, 1, SIZE)
    return {"a": a, "b": b, "theta": rng.beta(a[..., None], b[..., None], (*SIZE, 6))}


def _logistics(pm):
    pm.Logistic("x", pm.Normal("mu"), pm.Gamma("s", 6, 6), shape=5)


def _logistics_forward(rng):
    mu, s = rng.normal(size=SIZE), rng.gamma(6, 1 / 6, SIZE)
    return {"mu": mu, "s": s, "x": rng.logistic(mu[..., None], s[..., None], (*SIZE, 5))}


CASES = {
    "Eight schools: normal given one scale": _family("eight-schools-centred"),
    "Coal: gamma given a change point": _family("coal"),
    "Bioassay: two parameters": (_bioassay, _by_rejection),
    "Student: four parameters": (
        lambda pm: pm.MvStudentT("x", nu=12, scale=_SCALE),
        lambda rng: {"x": stats.multivariate_t(shape=_SCALE, df=12, seed=rng).rvs(SIZE)},
    ),
    "Nested: normal given three": (_two_scales, _two_scales_forward),
    "Shares: beta given two": (_shares, _shares_forward),
    "Logistic scalars given two": (_logistics, _logistics_forward),
}


@cache
def _problem(title):
    import pymc as pm

    build = CASES[title][0]
    if isinstance(build, cc.Problem):
        return cc.solve(build.model(), progress=False)
    with pm.Model() as model:
        build(pm)
    return cc.solve(model, progress=False)


def _values(title, rng):
    return join(CASES[title][1](rng), _problem(title).posterior.variables)


def _judged(title, values):
    problem = _problem(title)
    return judgement_of(split(values, problem.posterior.variables), problem)


def _correct(title, rng):
    judgement = _judged(title, _values(title, rng))
    return judgement.p_value, judgement.verdict == "pass"


def _faulty(title, rng):
    """Rescale each continuous column on the normal scale, or take the first from another run."""
    posterior = _problem(title).posterior
    values, dist = _values(title, rng), posterior.marginals
    scores = special.ndtri(dist.cdf(values))
    is_discrete = discrete_columns(posterior.variables)
    wrong = [
        np.where(is_discrete, values, dist.quantile(special.ndtr(ratio * scores)))
        for ratio in (0.95, 1.05)
    ]
    wrong.append(np.dstack([_values(title, rng)[..., :1], values[..., 1:]]))
    return [_judged(title, each).verdict == "fail" for each in wrong]


def measure(repeat, quick):
    rows, pooled, missed = [], [], []
    for title in list(CASES)[: 1 if quick else None]:
        p_values, passed = np.array(repeat(partial(_correct, title), title, 3 if quick else RUNS)).T
        caught = repeat(partial(_faulty, title), f"{title}, faulty", 2 if quick else FAULTY_RUNS)
        alarms = with_interval(p_values <= 0.01), np.sum(p_values <= 0.001), percent(passed)
        rows.append([title, *alarms, *map(percent, np.transpose(caught))])
        missed += [f"false alarms: {title}"] * bool(is_credibly_above(p_values <= 0.01, 0.01))
        pooled.extend(p_values <= 0.001)
    headings = ["Solved model", "Fail at 1%", "Fails at 0.1%", "Pass", "5% too narrow: caught"]
    headings += ["5% too wide", "A parameter from another run"]
    total = (
        f"At the default 0.1%, {sum(pooled)} of {len(pooled):,} failed: {with_interval(pooled)}."
    )
    publish("solved verdicts", f"{table(headings, rows)}\n\n{total}", quick)
    return missed + ["false alarms of solved models"] * bool(is_credibly_above(pooled, 0.001))


if __name__ == "__main__":
    main(__doc__, measure)
