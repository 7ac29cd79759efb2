"""The time of solving a PyMC model, beside that of sampling it. Exits 1 on a missed target."""

import time

import arviz as az
import numpy as np
import pymc as pm

import conjucheck as cc
from benchmarks.common import main, publish, table
from benchmarks.own_models import MODELS


def _timed(job, *args, **settings):
    started = time.perf_counter()
    found = job(*args, **settings)
    return time.perf_counter() - started, found


def _row(build, seed):
    """Each job gets a model of its own, and so compiles for itself."""
    solving, problem = _timed(cc.solve, build(seed), progress=False)
    quiet = {"random_seed": 1, "progressbar": False, "quiet": True}
    sampling, data = _timed(pm.sample, model=build(seed), **quiet)
    summary, _ = _timed(az.summary, data)
    comparing, result = _timed(cc.compare, build(seed), seed=1, progress=False)
    return problem, result.verdict, solving, sampling, comparing / (sampling + summary)


def measure(_, quick):
    _row(MODELS["meta analysis"][1], 0)  # loads the libraries
    rows, ratios = [], {}
    for name, (kind, build) in list(MODELS.items())[: 2 if quick else None]:
        problem, verdict, solving, sampling, whole = _row(build, 2027)
        ratios[name] = solving / sampling, whole
        figures = f"{problem.accuracy:.0e}", f"{solving:.2f} s", f"{sampling:.1f} s"
        size = f"{len(problem.posterior.labels):,}"
        rows.append(
            [name, kind, size, *figures, f"{solving / sampling:.2f}", f"{whole:.2f}", verdict]
        )
        print(*rows[-1], flush=True)
    solve, compare = np.transpose(list(ratios.values()))
    headings = ["Model", "Kind", "Parameters", "Accuracy", "`solve`", "`pm.sample`", "Ratio"]
    text = (
        f"{table([*headings, '`compare` over the bare script', 'Verdict'], rows)}\n\n"
        f"The median ratio of `solve` is {np.median(solve):.2f}, "
        f"and the largest is {solve.max():.2f}. "
        f"Those of `compare` are {np.median(compare):.2f} and {compare.max():.2f}."
    )
    publish("solving", text, quick)
    targets = {
        "the median solve": np.median(solve) > 0.5,
        "the slowest solve": solve.max() > 5,
        "the slowest compare": compare.max() > 1.5,
        "1,000 groups": ratios.get("varying intercepts large", [0])[0] > 1,
    }
    return [name for name, is_missed in targets.items() if is_missed]


if __name__ == "__main__":
    main(__doc__, measure)
