"""Samplers for tests that run in other processes, and so must import them by name."""

import itertools
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import xarray as xr

_CALLS = itertools.count()


def right(problem, *, draws, chains, seed):
    return np.random.default_rng(seed).dirichlet(problem.posterior.alpha, (chains, draws))


def scaled(problem, *, draws, chains, seed, sd):
    alpha = problem.posterior.alpha
    shapes = alpha * ((alpha.sum() + 1) / sd**2 - 1) / alpha.sum()
    return np.random.default_rng(seed).dirichlet(shapes, (chains, draws))


def narrow(problem, **settings):
    return scaled(problem, **settings, sd=0.8)


def with_gradients(problem, *, cost, **settings):
    theta = right(problem, **settings)
    dims = ("chain", "draw", "category")
    stats = xr.Dataset({"n_steps": (dims[:2], np.full(theta.shape[:2], cost))})
    return xr.DataTree.from_dict(
        {"posterior": xr.Dataset({"theta": (dims, theta)}), "sample_stats": stats}
    )


def raises(problem, **settings):
    raise RuntimeError("no luck")


def exits(problem, **settings):
    sys.exit(1)


def dies(problem, **settings):
    os._exit(7)


def chatty(problem, **settings):
    print("from Python")
    os.write(1, b"from C\n")
    return right(problem, **settings)


def hangs(problem, **settings):
    """Start a process of its own, note both process ids, and never return."""
    child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(300)"])
    if path := os.environ.get("HANG_LOG"):
        Path(f"{path}.part").write_text(f"{os.getpid()} {child.pid}")
        Path(f"{path}.part").rename(path)
    time.sleep(300)


def slow(problem, **settings):
    time.sleep(0.4)
    return right(problem, **settings)


def far_off(problem, **settings):
    return right(problem, **settings)[..., ::-1]


def half_broken(problem, *, broken, **settings):
    return (broken if settings["seed"] % 2 else right)(problem, **settings)


def segfaults(problem, **settings):
    signal.raise_signal(signal.SIGSEGV)


def ensemble(problem, *, draws, chains, seed):
    return right(problem, draws=draws, chains=3 * chains, seed=seed)


def hangs_at_last(problem, **settings):
    """Give three runs in each process, and then hang."""
    return (right if next(_CALLS) < 3 else hangs)(problem, **settings)
