"""How often faults are caught and explained, and whether a pass's bounds hold."""

import numpy as np
from matplotlib.figure import Figure

import conjucheck as cc
from benchmarks import chains, faults, rules
from benchmarks.common import DOCS, is_credibly_above, percent, publish, table, with_interval
from benchmarks.correct import PHONES, SPARSE, RealRun

SWEEPS = {
    "sd too small, %": (0, 2, 3, 4, 5, 7),
    "one mean too high, sd": (0, 0.04, 0.06, 0.08, 0.1, 0.15),
    "false correlation": (0, 0.06, 0.09, 0.12, 0.15, 0.2),
}
_TARGETS = {"Jacobian": 0.97, "sd 5%": 0.8, "right marginals": 0.9, "tail never": 0.9, "1 sd": 0.9}


def _trial(rng):
    """Give one real run every fault in turn."""
    scores = faults.take_apart(RealRun(PHONES).check(rng).draws)
    caught, swept, claims = {}, {}, []
    for name, (make, cause) in faults.FAULTS.items():
        result = cc.check(make(scores, rng), PHONES)
        offered = cause in [each.name for each in result.causes] if cause else not result.causes
        caught[name] = (result.verdict == "fail", offered, *rules.alarms(result))
    for index, (name, sizes) in enumerate(SWEEPS.items()):
        for size in sizes:
            shapes = (faults.with_sd(1 - size / 100), faults.shifted(size), faults.SHAPES)[index]
            mixed = faults.dependent(scores, size) if index == 2 else scores
            result = cc.check(faults.assemble(mixed, shapes), PHONES)
            swept[name, size] = (result.verdict == "fail", *rules.alarms(result))
            claims += _claim(result, shapes) if size and index < 2 else []
    for factors in ([0.9] * 4, [1.1] * 4, [1, 1, 1, 1.07], [1, 1, 0.93, 1]):
        shapes = SPARSE.posterior.alpha * factors
        draws = chains.to_simplex(chains.nuts_like(rng, (4, 1000, 4)), shapes)
        claims += _claim(cc.check(draws, SPARSE), shapes)
    return caught, swept, claims


def _claim(result, shapes):
    """Return whether a pass's bounds hold for draws that really came from `shapes`."""
    if result.verdict != "pass":
        return []
    (mean, sd), (true_mean, true_sd) = _moments(result.problem.posterior.alpha), _moments(shapes)
    bounds = result.judgement.rules_out
    means_hold = np.max(np.abs(true_mean - mean) / sd) <= bounds.mean
    return [means_hold and np.max(np.abs(true_sd / sd - 1)) <= bounds.sd]


def _moments(shapes):
    mean = shapes / shapes.sum()
    return mean, np.sqrt(mean * (1 - mean) / (shapes.sum() + 1))


def measure(repeat, quick):
    """Publish the table and the plot, and return the targets that were missed."""
    caught, swept, claims = zip(*repeat(_trial, "power", 10 if quick else 400), strict=True)
    rows, missed = [], []
    for name, (_, cause) in faults.FAULTS.items():
        failed, offered, *peers = np.array([run[name] for run in caught]).T
        explained = percent(offered[failed]) + ("" if cause else " none")
        rows.append([name, with_interval(failed), explained, *map(percent, peers)])
        target = next((power for part, power in _TARGETS.items() if part in name), 0.99)
        missed += [f"power: {name}"] * bool(is_credibly_above(~failed, 1 - target))
        if cause and failed.any():
            missed += [f"cause: {name}"] * bool(is_credibly_above(~offered[failed], 0.1))
    held = np.concatenate(claims).astype(bool)
    coverage = (
        f"Of {len(held):,} runs that had a small fault and passed, the stated bounds covered the "
        f"true errors in {100 * held.mean():.2f}%."
    )
    headings = ["Fault", "conjucheck", "Right cause", *rules.RULES]
    publish("power", f"{table(headings, rows)}\n\n{coverage}", quick)
    if not quick:
        _plot(swept).savefig(DOCS / "power.png", dpi=110, metadata={"Software": None})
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
