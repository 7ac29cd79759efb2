"""How often correct runs fail."""

from functools import partial

import numpy as np

import conjucheck as cc
from benchmarks import rules
from benchmarks.common import is_credibly_above, percent, publish, table, with_interval
from benchmarks.correct import KINDS, PHONES, SPARSE, RealRun
from benchmarks.judging import judgement_of

RUNS = 800
# The kinds that cost the most get this share of the runs.
_SHARES = {
    "1000 categories, 4 x 250": 0.125,
    "real nutpie, phone survey": 0.625,
    "real nutpie, 12,3,0,0": 0.625,
}


def _trial(name, rng):
    kind = KINDS[name]
    draws = kind(rng)
    if isinstance(kind, RealRun):  # its divergences take ArviZ's ESS to judge
        judgement, draws = cc.check(draws, kind.problem).judgement, draws["theta"]
    else:
        judgement = judgement_of(draws, kind.problem)
    with_peers = (
        kind.problem in (PHONES, SPARSE) and getattr(kind, "save", np.asarray) is np.asarray
    )
    alarms = rules.alarms(draws, kind.problem) if with_peers and rng.random() < 0.5 else ()
    return judgement.p_value, judgement.verdict == "pass", alarms


def measure(repeat, quick):
    """Publish the table, and return the targets that were missed."""
    rows, pooled, missed = [], [], []
    for name, kind in KINDS.items():
        runs = round((20 if quick else RUNS) * _SHARES.get(name, 1))
        p_values, passed, alarms = zip(*repeat(partial(_trial, name), name, runs), strict=True)
        p_values = np.array(p_values)
        pooled.extend(p_values)
        peers = [percent(column) for column in zip(*filter(None, alarms), strict=True)] or [
            ""
        ] * len(rules.RULES)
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
