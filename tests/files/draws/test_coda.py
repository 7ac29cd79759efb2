import shutil

import numpy as np
import pytest

from tests.files.reading import read_draws, read_scalars

LABELS = ("iPhone", "Android", "Windows", "Other")


@pytest.fixture
def run(data, tmp_path):
    for path in data.glob("CODA*"):
        shutil.copy(path, tmp_path)
    return {name: tmp_path / f"CODA{name}.txt" for name in ("index", "chain1", "chain2")}


@pytest.mark.parametrize(
    "given", ["index chain1 chain2", "chain2 index chain1", "index", "chain1 chain2"]
)
def test_files_in_any_order_or_found_by_name(run, given):
    draws = read_draws([run[name] for name in given.split()], LABELS)
    expected = [np.loadtxt(run[name])[:, 1].reshape(4, 500).T for name in ("chain1", "chain2")]
    assert np.array_equal(draws.values, expected)
    assert draws.values[0, :2, 0].tolist() == [0.375506, 0.327202]
    assert (draws.by_position, draws.divergences) == ((LABELS,), None)


def test_scalars_among_variables_of_other_lengths(write):
    index = write("deviance\t1\t1\r\nmu\t2\t3\r\ntau\t4\t5\r\n", "jags.ind")
    write("1\t9.5\r\n1\t0.5\r\n2\t1.5\r\n1\t2.0E-4\r\n2\t3\r\n", "jags.out")
    assert read_scalars([index], ["tau", "mu"]).values.tolist() == [[[2e-4, 0.5], [3, 1.5]]]


@pytest.mark.parametrize(
    ("name", "damage", "cause"),
    [
        ("chain2", lambda text: text[: text.rindex("1499")], "has 1,999 lines"),
        ("chain2", lambda text: text[:-5], "cut off"),
        ("chain1", lambda text: text.replace("503", "504", 1), "iteration numbers"),
        ("index", lambda text: text[:-8], "Line 4"),
        ("index", lambda text: text[: text.index("theta[4]")], "describes 1,500"),
        ("index", lambda text: text.replace("theta", "p"), "The draws have 'p'"),
    ],
)
def test_damaged_files(run, refusal, name, damage, cause):
    run[name].write_text(damage(run[name].read_text()))
    assert cause in refusal(read_draws, list(run.values()), LABELS)


def test_an_index_needs_a_chain(run, refusal):
    run["chain1"].unlink()
    run["chain2"].unlink()
    assert "no chain files" in refusal(read_draws, [run["index"]], LABELS)


def test_a_chain_needs_its_index(run, refusal):
    run["index"].unlink()
    assert "needs its index" in refusal(read_draws, [run["chain1"]], ["yes", "no"])


@pytest.mark.parametrize("pattern", ["CODAindex.txt", "CODA*", "CODAchain*"])
def test_the_files_for_pd_are_no_chain(run, write, pattern):
    expected = read_draws([run["index"]], LABELS).values
    write("pD 1 500\n", "CODAindex0.txt")
    folder = write("".join(f"{501 + k}  2.9\n" for k in range(500)), "CODAchain0.txt").parent
    assert np.array_equal(read_draws(sorted(folder.glob(pattern)), LABELS).values, expected)


def test_chains_may_be_numbered_from_0(run):
    run["chain2"].rename(run["chain2"].with_name("CODAchain0.txt"))
    assert read_draws([run["index"]], LABELS).values.shape == (2, 500, 4)
