"""Time to read a million answers or draws, beside pandas.read_csv on the same file.

Run with `python -m benchmarks.reading`. The target is a ratio below 2.
"""

import tempfile
import time
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import publish, table
from conjucheck import Variable
from conjucheck.files import read_counts, read_draws
from conjucheck.inputs.draws.selection import Selection

ROWS = 1_000_000
REPEATS = 5
LABELS = ("iPhone", "Android", "Windows", "Other")
POSTERIOR = (195, 245, 72, 51)


def write_answers(path: Path, rng: np.random.Generator) -> None:
    phones = rng.choice([*LABELS, ""], ROWS, p=[0.35, 0.44, 0.12, 0.08, 0.01])
    pd.DataFrame({"age": rng.integers(18, 80, ROWS), "phone": phones}).to_csv(
        path, index_label="id"
    )


def theta(rng: np.random.Generator) -> pd.DataFrame:
    return pd.DataFrame(rng.dirichlet(POSTERIOR, ROWS), columns=[f"theta.{k}" for k in range(1, 5)])


def write_plain(path: Path, rng: np.random.Generator) -> None:
    chain, draw = np.divmod(np.arange(ROWS), ROWS // 4)
    theta(rng).assign(chain=chain, draw=draw).to_csv(path, index=False)


def write_cmdstan(path: Path, rng: np.random.Generator) -> None:
    statistics = {
        "lp__": rng.normal(-682, 1, ROWS),
        "accept_stat__": rng.random(ROWS),
        "stepsize__": 0.82175226,
        "treedepth__": 2,
        "n_leapfrog__": rng.choice([3, 7], ROWS),
        "divergent__": 0,
        "energy__": rng.normal(684, 2, ROWS),
    }
    frame = pd.DataFrame(statistics).join(theta(rng))
    with path.open("w", encoding="utf-8", newline="") as stream:
        stream.write(f"# stan_version_major = 2\n# method = sample\n#   num_samples = {ROWS}\n")
        stream.write(",".join(frame.columns) + "\n# Adaptation terminated\n")
        frame.to_csv(stream, header=False, index=False, float_format="%.8g")
        stream.write("#  Elapsed Time: 9 seconds (Sampling)\n")


def best_times(*readers: Callable[[], object], timer=time.perf_counter) -> np.ndarray:
    """Take turns, so that a busy moment costs every reader alike."""
    rounds = [
        [timeit.timeit(each, number=1, timer=timer) for each in readers] for _ in range(REPEATS)
    ]
    return np.min(rounds, axis=0)


def main() -> None:
    def draws(path: Path) -> object:
        return read_draws(
            [path], Selection([Variable("theta", {"category": LABELS}, simplex=True)])
        )

    cases = [
        ("Answers, CSV", write_answers, partial(read_counts, column="phone"), pd.read_csv),
        ("Draws, plain CSV", write_plain, draws, pd.read_csv),
        ("Draws, CmdStan", write_cmdstan, draws, partial(pd.read_csv, comment="#")),
    ]
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for name, write, reader, baseline in cases:
            write(path, np.random.default_rng(1))
            readers = partial(reader, path), partial(baseline, path)
            ours, theirs = best_times(*readers)
            work = np.divide(*best_times(*readers, timer=time.process_time))
            rows.append(
                [name, f"{ours:.2f} s", f"{theirs:.2f} s", f"{ours / theirs:.1f}", f"{work:.1f}"]
            )
    headings = [f"{ROWS:,} rows", "conjucheck", "`pandas.read_csv`", "Ratio", "In CPU time"]
    publish("reading", table(headings, rows))


if __name__ == "__main__":
    main()
