"""How often faults are caught and explained, and whether a pass's bounds hold."""

from functools import cache, partial

import numpy as np
from matplotlib.figure import Figure
from scipy import special, stats

from benchmarks import chains, faults, rules
from benchmarks.common import DOCS, is_credibly_above, percent, publish, table, with_interval
from benchmarks.correct import PHONES, SPARSE, RealRun
from benchmarks.judging import explained, judgement_of

SWEEPS = {
    "sd too small, %": (0, 2, 3, 4, 5, 7),
    "one mean too high, sd": (0, 0.04, 0.06, 0.08, 0.1, 0.15),
    "false correlation": (0, 0.06, 0.09, 0.12, 0.15, 0.2),
}
_TARGETS = {
    "Jacobian": 0.97,
    "sd 5%": 0.95,
    "right marginals": 0.9,
    "tail never": 0.9,
    "1 sd": 0.9,
    "too heavy": 0.8,
}
_MOST_FALSE_CAUSES, _SHARE_OF_4_MCSE = 0.02, 0.9
# Laws, and the top share of the mass that is lost. Their true errors follow by quadrature.
_HEAVY_TAILS = {"invgamma(3)": stats.invgamma(3), "lognorm(1)": stats.lognorm(1)}
_LOST_TOP = 0.002
_GAMMA = stats.gamma(3)


def _trial(rng):
    """Give one real run every fault in turn."""
    scores = faults.take_apart(RealRun(PHONES)(rng)["theta"])
    caught, swept, claims = {}, {}, []
    for name, (make, cause) in faults.FAULTS.items():
        draws = make(scores, rng)
        judgement, offered = explained(draws, PHONES)
        outcome = judgement.verdict == "fail", cause in offered, bool(set(offered) - {cause})
        caught[name] = (*outcome, *rules.alarms(draws, PHONES))
    for index, (name, sizes) in enumerate(SWEEPS.items()):
        for size in sizes:
            shapes = (faults.with_sd(1 - size / 100), faults.shifted(size), faults.SHAPES)[index]
            draws = faults.assemble(
                faults.dependent(scores, size) if index == 2 else scores, shapes
            )
            judgement = judgement_of(draws, PHONES)
            swept[name, size] = (judgement.verdict == "fail", *rules.alarms(draws, PHONES))
            if size and index < 2:
                claims += _claim(judgement, _moments(faults.SHAPES), _moments(shapes))
    for factors in ([0.9] * 4, [1.1] * 4, [1, 1, 1, 1.07], [1, 1, 0.93, 1]):
        alpha = SPARSE.posterior.alpha
        draws = chains.to_simplex(chains.nuts_like(rng, (4, 1000, 4)), alpha * factors)
        claims += _claim(judgement_of(draws, SPARSE), _moments(alpha), _moments(alpha * factors))
    for name, law in _HEAVY_TAILS.items():
        draws = law.rvs((4, 1100), random_state=rng)
        kept = np.stack([row[row < law.isf(_LOST_TOP)][:1000] for row in draws])
        judgement = judgement_of(kept[..., None], {"x": law})
        claims += _claim(judgement, (law.mean(), law.std()), _without_top(name))
    lost = _GAMMA.ppf(special.ndtr(chains.reflected(rng, (4, 1000, 1), time=20, lost=0.1)))
    return caught, swept, claims, judgement_of(lost, {"x": _GAMMA}).verdict


@cache
def _without_top(name):
    law = _HEAVY_TAILS[name]
    expect = partial(law.expect, ub=law.isf(_LOST_TOP), conditional=True)
    mean = expect(lambda x: x)
    return mean, expect(lambda x: (x - mean) ** 2) ** 0.5


def _claim(judgement, exact, true):
    """Return whether a pass's bounds hold, given the exact and the sampler's true mean and sd."""
    if judgement.verdict != "pass":
        return []
    bounds = judgement.rules_out
    errors = np.max(np.abs(true[0] - exact[0]) / exact[1]), np.max(np.abs(true[1] / exact[1] - 1))
    pairs = zip(errors, (bounds.mean, bounds.sd), strict=True)
    return [all(bound is None or error <= bound for error, bound in pairs)]


def _moments(shapes):
    mean = shapes / shapes.sum()
    return mean, np.sqrt(mean * (1 - mean) / (shapes.sum() + 1))


def measure(repeat, quick):
    """Publish the table and the plot, and return the targets that were missed."""
    caught, swept, claims, lost = zip(*repeat(_trial, "power", 6 if quick else 400), strict=True)
    rows, missed = [], []
    for name, (_, cause) in faults.FAULTS.items():
        failed, right, false, *peers = np.array([run[name] for run in caught]).T
        causes = percent(right[failed]) if cause else "", percent(false[failed])
        rows.append([name, with_interval(failed), *causes, *map(percent, peers)])
        target = next((power for part, power in _TARGETS.items() if part in name), 0.99)
        missed += [f"power: {name}"] * bool(is_credibly_above(~failed, 1 - target))
        if failed.any():
            missed += [f"cause: {name}"] * bool(cause and is_credibly_above(~right[failed], 0.1))
            missed += [f"false cause: {name}"] * bool(
                is_credibly_above(false[failed], _MOST_FALSE_CAUSES)
            )
    held, lost = np.concatenate(claims).astype(bool), np.array(lost)
    shift = np.array([run["one mean too high, sd", 0.06] for run in swept])
    ours, plain = shift[:, 0], shift[:, 1 + rules.RULES.index("4 MCSE")]
    remarks = (
        f"- A shift of 0.06 sd in one mean failed {percent(ours)} of the runs, and the 4-MCSE rule "
        f"rejected {percent(plain)}.\n"
        "- Chains with an ESS of 200 that never enter the lowest 10% of a Gamma(3) failed in "
        f"{percent(lost == 'fail')} of the runs, and passed in {percent(lost == 'pass')}.\n"
        f"- Of {len(held):,} runs that had a small fault and passed, heavy tails without their top "
        f"0.2% among them, the stated bounds covered the true errors in {100 * held.mean():.2f}%."
    )
    headings = ["Fault", "conjucheck", "Right cause", "False cause", *rules.RULES]
    publish("power", f"{table(headings, rows)}\n\n{remarks}", quick)
    if not quick:
        _plot(swept).savefig(DOCS / "power.png", dpi=110, metadata={"Software": None})
        missed += ["a small shift"] * bool(ours.mean() < _SHARE_OF_4_MCSE * plain.mean())
    missed += ["a lost tenth"] * bool(np.any(lost == "pass"))
    return missed + ["coverage"] * bool(is_credibly_above(~held, 0.01))


def _plot(swept):
    figure = Figure(figsize=(9.5, 3.5), layout="constrained")
    styles = ("ko-", "C7x:", "C7+:", "C1^--", "C0s--", "C2v--", "C4d-.")
    for axes, (name, sizes) in zip(figure.subplots(1, 3, sharey=True), SWEEPS.items(), strict=True):
        rates = np.array([[run[name, size] for size in sizes] for run in swept]).mean(axis=0)
        for rate, rule, style in zip(rates.T, ("conjucheck", *rules.RULES), styles, strict=True):
            width = 2.4 if rule == "conjucheck" else 1
            axes.plot(sizes, 100 * rate, style, label=rule, linewidth=width, markersize=4)
        axes.set_xlabel(name)
        axes.spines[["top", "right"]].set_visible(False)
    figure.axes[0].set_ylabel("runs rejected, %")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=7)
    return figure
