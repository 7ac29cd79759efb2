"""The verdict of every named sampler on the whole catalogue."""

import conjucheck as cc
from benchmarks import rows
from benchmarks.common import publish, table
from benchmarks.runs import draws_of, versions_of
from conjucheck.base.seeds import derive_seed
from conjucheck.families.named import Theme
from conjucheck.families.registry import ALL_PROBLEMS, PROBLEMS
from conjucheck.sampling.registry import SAMPLER_NAMES
from conjucheck.sampling.stan_runs import cmdstan_version

SAMPLERS = tuple(name for name in SAMPLER_NAMES if name not in ("stanli", "exact"))
LEVEL = 0.001 / len(ALL_PROBLEMS) / len(SAMPLERS)
NAMES = sorted(ALL_PROBLEMS, key=lambda name: list(Theme).index(PROBLEMS[name].theme))
_SHORT = {"inconclusive": "?", "fail": "**fail**", "skipped": ""}


def run_of(problem, sampler):
    key = sampler, versions_of("pymc", "pytensor")
    return draws_of(sampler, problem, derive_seed(1, problem, sampler), key)


def cell(problem, sampler, _):
    draws = run_of(problem, sampler)
    if isinstance(draws, tuple):
        print(problem, sampler, draws[1][:200], sep=" | ", flush=True)
        return "time-out" if "TimeoutError" in draws[1] else _SHORT.get(draws[0], draws[0])
    result = cc.check(draws, cc.named_problem(problem), false_alarm=LEVEL)
    if failed := result.verdict == "fail":
        causes = [cause.name for cause in result.causes]
        print(problem, sampler, result.judgement.findings[0].text, causes, sep=" | ", flush=True)
    return _SHORT.get(result.verdict, "pass") + "†" * (failed and result.diagnostics.look_fine)


def measure(problems, repeat, quick):
    found = versions_of("pymc", "nutpie", "numpyro", "blackjax") | {"CmdStan": cmdstan_version()}
    versions = rows.versions_line(found)
    if quick:
        problems = problems[:1]
    elif problems != NAMES:
        rows.require_versions(rows.published("matrix"), versions)
    cases = [(problem, sampler) for sampler in SAMPLERS for problem in problems]
    marks = dict(zip(cases, repeat.each(cell, cases), strict=True))
    measured = {name: {sampler: marks[name, sampler] for sampler in SAMPLERS} for name in problems}
    texts = rows.merged(rows.published("matrix"), measured, problems if quick else NAMES, key=1)
    lines = [[PROBLEMS[name].theme, name, *(texts[name][s] for s in SAMPLERS)] for name in texts]
    publish("matrix", f"{table(['', '', *SAMPLERS], lines)}\n\n{versions}", quick)
    return []


if __name__ == "__main__":
    rows.main(__doc__, measure, NAMES)
