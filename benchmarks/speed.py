"""Time and memory, each as a ratio to a peer measured in the same run. Use an idle machine."""

import secrets
import subprocess
import sys
import time
import timeit
import tracemalloc
from contextlib import suppress
from functools import partial
from pathlib import Path

import arviz as az
import numpy as np
import psutil

import conjucheck as cc
from benchmarks import chains
from benchmarks.common import publish, table
from benchmarks.correct import PHONES
from benchmarks.kernels import metropolis
from conjucheck.testing import assert_invariant

PEERS = [sys.executable, str(Path(__file__).with_name("peers.py"))]
MODEL = Path(__file__).with_name("phone_model.py")
SIMUK_SIMULATIONS = 12  # it compiles for each, so more would not change its rate


def command(text):
    return [sys.executable, "-m", "conjucheck", *text.split()]


def run(arguments):
    done = subprocess.run(arguments, capture_output=True, text=True, check=False)
    # The default suite has a known failure; a crash also exits 1, but prints no report.
    assert done.returncode in (0, 1), done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done.stdout


def medians(*calls, rounds):
    """Warm up, then take turns, so that a busy moment costs every call alike."""
    times = [[timeit.timeit(call, number=1) for call in calls] for _ in range(rounds + 1)]
    return np.median(times[1:], axis=0)


def row(what, ours, peer, theirs, target, unit="s"):
    return [
        what,
        f"{ours:.3g} {unit}",
        peer,
        f"{theirs:.3g} {unit}",
        f"{ours / theirs:.2g}",
        target,
    ]


def one_run():
    ours, nutpie, bare, exact, scipy = medians(
        partial(run, command("compare --problem phones")),
        partial(run, command("compare --problem phones --sampler nutpie")),
        partial(run, [*PEERS, "bare"]),
        partial(run, command("exact --problem phones")),
        partial(run, [sys.executable, "-c", "import scipy.stats"]),
        rounds=5,
    )
    yield row("`compare`", ours, "`pm.sample` and `az.summary`", bare, "0.4")
    yield row("`compare --sampler nutpie`", nutpie, "the same", bare, "")
    yield row("`exact`", exact, "`import scipy.stats`", scipy, "1.5")


def kernels():
    kernel = metropolis(PHONES.posterior.alpha, step=0.1)
    run = partial(assert_invariant, kernel, PHONES, unconstrained=True, seed=1)
    batched, single = medians(partial(run, batched=True), run, rounds=1)
    yield row("`assert_invariant`, batched", batched, "one point at a time", single, "0.033")


def many_runs():
    nutpie, suite, calibrate, own = medians(
        partial(run, command("compare --problem phones --sampler nutpie")),
        partial(run, command("suite")),
        partial(run, command("calibrate")),
        partial(run, [*command("calibrate --model"), f"{MODEL}:model"]),
        rounds=2,
    )
    # simuk compiles each data set into its model, so a seed used before finds a warm cache.
    peer = [*PEERS, "simuk", str(SIMUK_SIMULATIONS), str(secrets.randbits(31))]
    simuk, replayed = (float(run(peer).split()[-1]) / SIMUK_SIMULATIONS for _ in range(2))
    yield row("`suite`", suite, "`compare --sampler nutpie`", nutpie, "10")
    yield row("`calibrate`, 200 simulations", calibrate, "the same", nutpie, "5")
    yield row("the same, for each simulation", calibrate / 200, "simuk", simuk, "0.04")
    yield row("the same", calibrate / 200, "simuk, replaying cached data sets", replayed, "")
    yield row("`calibrate --model`, for each simulation", own / 200, "simuk", simuk, "0.02")
    few, many = (peak_resident(command(f"calibrate --simulations {n}")) for n in (100, 1000))
    yield row("`calibrate`, memory for 1000", many, "for 100", few, "1", "GB")


def peak_resident(arguments):
    """Return the most memory, in GB, that a process and its children held together."""
    process, peak = psutil.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL), 0
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(each.memory_info().rss for each in family))
        time.sleep(0.2)
    assert process.returncode == 0
    return peak / 1e9


def checking():
    def case(categories, draws):
        problem = cc.DirichletMultinomial(10 * categories // np.arange(1, categories + 1))
        normals = chains.nuts_like(np.random.default_rng(1), (4, draws, categories))
        return chains.to_simplex(normals, problem.posterior.alpha), problem

    wide = case(1000, 1000)
    data = az.from_dict({"posterior": {"theta": wide[0]}})
    cases = wide, case(100, 1000), case(100, 10_000)
    summary, ours, narrow, long = medians(
        partial(az.summary, data), *(partial(cc.check, *each) for each in cases), rounds=3
    )
    yield row("`cc.check`, 1000 categories", ours, "`az.summary`", summary, "1")
    yield row("the same", ours, "100 categories", narrow, "about 10")
    yield row("`cc.check`, 100 categories, 4 x 10,000", long, "4 x 1000", narrow, "about 10")
    for categories, length in ((1000, 1000), (4, 10**6), (2, 10**6)):
        draws, problem = case(categories, length)
        tracemalloc.start()
        cc.check(draws, problem)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        what = f"`cc.check`, extra memory, 4 x {length:,} x {categories}"
        yield row(what, peak / 1e6, "the draws", draws.nbytes / 1e6, "5", "MB")


if __name__ == "__main__":
    rows = [*one_run(), *checking(), *kernels(), *many_runs()]
    publish("speed", table(["What", "Takes", "Beside", "Takes", "Ratio", "Target"], rows))
