"""What the benchmarks share: seeded repeats on every core, and tables that go into docs/."""

import argparse
import os
import re
import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from hashlib import sha256
from multiprocessing import get_context
from pathlib import Path
from zlib import crc32

import numpy as np
from scipy.stats import binomtest

from conjucheck.base.atomic import atomic_path

DOCS = Path(__file__).parents[1] / "docs"
CACHE = DOCS.with_name(".benchmark_cache")


def main(description, *measures):
    """Call each ``measure(repeat, quick)``, and exit 1 if any returns a missed target."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--quick", action="store_true", help="few runs; docs/ is left alone")
    quick = parser.parse_args().quick
    with _repeater() as repeat:
        missed = [target for measure in measures for target in measure(repeat, quick)]
    sys.exit(f"Missed: {', '.join(missed)}" if missed else 0)


@contextmanager
def _repeater():
    """Yield ``repeat(trial, name, times)``, which calls ``trial(rng)`` on seeds fixed by `name`."""
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    # Keeps glibc from handing each run's arrays back to the system, only to fault them in again.
    os.environ |= dict.fromkeys(["MALLOC_MMAP_THRESHOLD_", "MALLOC_TRIM_THRESHOLD_"], str(2**28))
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:

        def repeat(trial, name, times):
            print(f"{name}: {times} runs", file=sys.stderr, flush=True)
            return list(pool.map(partial(_seeded, trial, name), range(times), chunksize=5))

        def each(trial, cases):
            """Call ``trial(*case, seed)`` for each case, on a seed that its description fixes."""
            print(f"{trial.__name__}: {len(cases)} cases", file=sys.stderr, flush=True)
            return list(pool.map(partial(_by_case, trial), cases))

        repeat.each = each
        yield repeat


def _seeded(trial, name, index):
    return trial(np.random.default_rng([crc32(name.encode()), index]))


def _by_case(trial, case):
    return trial(*case, crc32(re.sub(r" at 0x\w+", "", repr(case)).encode()) >> 1)


def cached(make, *key):
    """Return the arrays that `make` returns by name, from an ignored folder if they are there.

    This is for what conjucheck's checks play no part in: a real sampler's draws, and the verdicts
    of the usual rules.
    """
    path = CACHE / f"{sha256(repr(key).encode()).hexdigest()[:32]}.npz"
    if not path.exists():
        CACHE.mkdir(exist_ok=True)
        with atomic_path(path) as temporary:
            np.savez(temporary, **make())
    with np.load(path) as stored:
        return dict(stored)


def percent(flags):
    return f"{100 * np.mean(flags):.3g}%" if len(flags) else "-"


def with_interval(flags):
    """Format a rate with its exact 95% binomial interval."""
    low, high = binomtest(int(np.sum(flags)), len(flags)).proportion_ci()
    return f"{percent(flags)} ({100 * low:.2g} to {100 * high:.3g})"


def is_credibly_above(flags, rate):
    return binomtest(int(np.sum(flags)), len(flags), rate, alternative="greater").pvalue < 0.001


def table(headings, rows):
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def publish(name, text, quick=False):
    """Print the text and, after a full run, put it between its markers in docs/."""
    print(f"\n{text}\n", flush=True)
    block = re.compile(rf"(<!-- {name} -->\n).*?(<!-- /{name} -->)", re.DOTALL)
    for page in () if quick else DOCS.glob("*.md"):
        old = page.read_text(encoding="utf-8")
        if block.search(old):
            page.write_text(block.sub(lambda m: f"{m[1]}{text}\n{m[2]}", old), encoding="utf-8")
