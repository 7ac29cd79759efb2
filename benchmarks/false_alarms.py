"""How often correct runs fail."""

from functools import partial

import numpy as np

from benchmarks import rules
from benchmarks.common import is_credibly_above, percent, publish, table, with_interval
from benchmarks.correct import KINDS, PHONES, SPARSE
from conjucheck.checks.verdict import assess
from conjucheck.problems.dirichlet_target import DirichletTarget


def _trial(name, rng):
    kind = KINDS[name]
    if len(kind.problem.labels) >= 1000:
        # ArviZ's diagnostics would triple the time, and play no part in the verdict.
        judgement = assess(kind(rng), DirichletTarget(kind.problem.posterior)).judgement
        return judgement.p_value, judgement.verdict == "pass", ()
    result = kind.check(rng)
    alarms = rules.alarms(result) if kind.problem in (PHONES, SPARSE) else ()
    return result.judgement.p_value, result.verdict == "pass", alarms


def measure(repeat, quick):
    """Publish the table, and return the targets that were missed."""
    rows, pooled, missed = [], [], []
    for name, kind in KINDS.items():
        runs = 2000 if not quick else 4 if len(kind.problem.labels) >= 1000 else 40
        p_values, passed, alarms = zip(*repeat(partial(_trial, name), name, runs), strict=True)
        p_values = np.array(p_values)
        pooled.extend(p_values)
        peers = [percent(column) for column in zip(*alarms, strict=True)] or [""] * len(rules.RULES)
        failed = p_values <= 0.01
        rows.append(
            [name, with_interval(failed), np.sum(p_values <= 0.001), percent(passed), *peers]
        )
        missed += [f"false alarms: {name}"] * bool(is_credibly_above(failed, 0.01))
        if name.startswith("real"):
            allowed = 0.01 if kind.problem == PHONES else 0.03
            missed += [f"passes: {name}"] * bool(is_credibly_above(np.logical_not(passed), allowed))
    failed = np.array(pooled) <= 0.001
    headings = ["Correct runs", "Fail at 1%", "Fails at 0.1%", "Pass", *rules.RULES]
    total = (
        f"Pooled at the default 0.1%: {failed.sum()} of {len(failed):,}, {with_interval(failed)}. "
        f"At 0.01%: {np.sum(np.array(pooled) <= 1e-4)}."
    )
    publish("false alarms", f"{table(headings, rows)}\n\n{total}", quick)
    return missed + ["pooled false alarms"] * bool(is_credibly_above(failed, 0.001))
