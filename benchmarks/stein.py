"""The conditional verdict beside a kernel Stein test with a wild bootstrap, at equal false alarms.

That test has an inverse multiquadric kernel, on draws that are whitened by their own covariance.
Each test rejects where its evidence exceeds that of all but 5% of the same correct runs.
"""

from functools import partial

import numpy as np

import conjucheck as cc
from benchmarks.common import main, publish, table
from benchmarks.conditional import (
    draws_at,
    narrowed,
    points_of,
    problem_of,
    run_of,
    seed_of,
    shifted,
)

MODELS = "median regression", "logistic", "varying slopes"
CORRECT_RUNS, RUNS = 60, 10
SIZES = {
    "Every sd too small": 0.0025 * 2 ** np.arange(7),
    "One mean off": 0.025 * 2 ** np.arange(6),
}
_REPLICATES, _FLIP = 200, 0.25


def stein_statistic(x, gradients, rng):
    """Return the kernel Stein discrepancy, in sds of its wild bootstrap from that one's mean."""
    root = np.linalg.cholesky(np.cov(x.T))
    z = np.linalg.solve(root, (x - x.mean(axis=0)).T).T.astype(np.float32)
    scores = (gradients @ root).astype(np.float32)
    dim = z.shape[1]
    width = np.float32(2 * dim)  # about the median squared distance
    lengths, own = np.square(z).sum(axis=1), (z * scores).sum(axis=1)
    squares = np.maximum(lengths[:, None] + lengths - 2 * z @ z.T, 0)
    inverse = 1 / (width + squares)
    across = z @ scores.T
    drift = own[:, None] + own - across - across.T
    kernel = np.sqrt(inverse) * (
        scores @ scores.T + inverse * (drift + dim - 3 * squares * inverse)
    )
    signs = np.cumprod(np.where(rng.random((len(z), _REPLICATES)) < _FLIP, -1, 1), axis=0)
    signs = signs.astype(np.float32)
    replicates = np.sum(signs * (kernel @ signs), axis=0)
    return (kernel.sum(dtype=float) - replicates.mean()) / replicates.std()


def _evidence(name, fault, size, rng):
    problem = problem_of(name)
    x = points_of(name, run_of(name, seed_of(rng)))
    if fault == "One mean off":
        x = shifted(name, x, size, rng.integers(x.shape[1]))
    elif fault:
        x = narrowed(name, x, size)
    p_value = cc.check(draws_at(name, x), problem).judgement.p_value
    return -p_value, stein_statistic(x, problem.gradient(x), rng)


def _smallest(repeat, name, fault, thresholds, runs):
    """Return the size that each test catches half of the time, between those that were tried."""
    sizes, rates = SIZES[fault], []
    for size in sizes:
        found = repeat(partial(_evidence, name, fault, size), f"{name}, faulty", runs)
        rates.append(np.mean(found > thresholds, axis=0))
        if np.all(rates[-1] >= 0.8):
            break
    rising = np.maximum.accumulate(rates, axis=0) + 1e-6 * np.arange(len(rates))[:, None]
    logs = np.log(sizes[: len(rates)])
    return [np.exp(np.interp(0.5, own, logs, right=np.inf)) for own in rising.T]


def measure(repeat, quick):
    rows = []
    for name in MODELS[: 1 if quick else None]:
        correct = repeat(partial(_evidence, name, "", 0), name, 4 if quick else CORRECT_RUNS)
        thresholds = np.quantile(correct, 0.95, axis=0)
        for fault, sizes in SIZES.items():
            ours, theirs = _smallest(repeat, name, fault, thresholds, 2 if quick else RUNS)
            peer = f"{theirs:.3f}" if theirs < np.inf else f"above {sizes[-1]:g}"
            ratio = f"{ours / theirs:.2f}" if theirs < np.inf else f"below {ours / sizes[-1]:.2f}"
            parameters = len(problem_of(name).posterior.labels)
            rows.append([f"{name} ({parameters})", fault, f"{ours:.3f}", peer, ratio])
    headings = ["Model (parameters)", "Fault", "conjucheck", "Kernel Stein", "Ratio"]
    publish("stein", table(headings, rows), quick)
    return []


if __name__ == "__main__":
    main(__doc__, measure)
