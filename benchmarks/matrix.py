"""The suite's verdicts for every named sampler."""

import conjucheck as cc
from benchmarks.common import publish, table
from conjucheck.sampling.registry import SAMPLER_NAMES

SHORT = {"inconclusive": "?", "fail": "**fail**"}

if __name__ == "__main__":
    result = cc.suite(SAMPLER_NAMES, seed=1)
    print(result)
    marks = {
        (run.problem, run.sampler): SHORT.get(run.verdict, run.verdict) + "†" * run.silent
        for run in result.runs
    }
    rows = [
        [problem, *(marks[problem, sampler] for sampler in SAMPLER_NAMES)]
        for problem in result.record.problems
    ]
    versions = ", ".join(f"{name} {number}" for name, number in result.record.versions.items())
    publish("matrix", f"{table(['', *SAMPLER_NAMES], rows)}\n\nVersions: {versions}.")
