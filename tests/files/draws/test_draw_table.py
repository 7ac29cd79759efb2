import io
import pickle

import numpy as np
import pandas as pd
import pytest

from conjucheck.files.draws import delimited
from tests.files.reading import read_draws, read_scalars

LABELS = ("iPhone", "Android", "Windows", "Other")
VALUES = np.random.default_rng(1).dirichlet([195, 245, 72, 51], (2, 15))
ROWS = VALUES.reshape(-1, 4)
THETA = ["theta[1]", "theta[2]", "theta[3]", "theta[4]"]


def table(names=THETA, values=ROWS, *, index=False, **options):
    return pd.DataFrame(values, columns=names).to_csv(index=index, lineterminator="\n", **options)


def saved_by_numpy(**options):
    np.savetxt(stream := io.StringIO(), ROWS, **options)
    return stream.getvalue()


def test_files_from_r(data):
    chains = read_draws([data / "r-draws-df.csv"], LABELS)
    recipe = read_draws([data / "r-gamma-recipe.csv"], LABELS)
    assert (chains.values.shape, chains.by_position, chains.divergences) == (
        (4, 250, 4),
        (LABELS,),
        None,
    )
    assert chains.values[0, 0, 3] == 0.0850131339803707
    assert np.array_equal(recipe.values, chains.values.reshape(1, 1000, 4))
    assert np.mean(recipe.values.argmax(axis=2) == 1) == 0.991


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(table(), id="clean"),
        pytest.param(table().rstrip(), id="no last line break"),
        pytest.param("\ufeff" + table().replace("\n", "\r\n"), id="Windows"),
        pytest.param(table(sep=";", decimal=","), id="decimal commas"),
        pytest.param(table(sep=" ", decimal=","), id="decimal commas between spaces"),
        pytest.param(table(sep="\t").upper(), id="tabs and capitals"),
        pytest.param(table().replace(",", " , "), id="spaces"),
        pytest.param(table(quoting=1), id="quotes"),
        pytest.param(table().replace("\n", ",\n,,,,\n"), id="bare separators"),
        pytest.param("Run 3, version 1.5\n\n" + table(), id="title"),
        pytest.param(("Run\n\n" + table()).replace("\n", "\r"), id="title and bare CR"),
        pytest.param("# seed 1\n" + table() + "# done\n", id="comments"),
        pytest.param(table(index=True), id="index"),
        pytest.param(table(index=True, index_label=False), id="index without a heading"),
        pytest.param(table(header=False), id="no header"),
        pytest.param(table(header=False, index=True), id="no header but an index"),
        pytest.param(table(None), id="pandas' default names"),
        pytest.param(table(None, index=True), id="pandas' default names and index"),
        pytest.param(table(["V1", "V2", "V3", "V4"]), id="R's default names"),
        pytest.param(saved_by_numpy(), id="savetxt"),
    ],
)
def test_ordinary_forms_give_the_very_same_values(write, text):
    draws = read_draws([write(text)], LABELS)
    assert np.array_equal(draws.values, ROWS[None])
    assert (draws.by_position, draws.notes) == ((LABELS,), ())


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize("form", ["p[{}]", "p.{}", "p.{}.", "p{}", "p_{}"])
def test_columns_are_ordered_by_number(write, form, first):
    frame = pd.DataFrame({form.format(first + k): [k + 0.5] for k in range(12)})
    frame = frame.assign(p_raw=0.25, phi1=0.75).sort_index(axis=1)
    draws = read_draws([write(frame.to_csv(index=False))], list("abcdefghijkl"), "p")
    assert draws.values.ravel().tolist() == [k + 0.5 for k in range(12)]


@pytest.mark.parametrize("form", ["{}", "theta[{}]", "theta.{}.", "theta_{}"])
def test_labelled_columns_are_matched_by_label(write, form):
    names = [form.format(label) for label in LABELS[::-1]]
    draws = read_draws([write(table(names, ROWS[:, ::-1]))], LABELS)
    assert draws.by_position == ()
    assert np.array_equal(draws.values[0], ROWS)


@pytest.mark.parametrize(
    ("names", "labels"),
    [
        (["Win", "Draw", "Chain", "NA"], ["Win", "Draw", "Chain", "NA"]),
        (["Don.t.know", "YES", "no", "C"], ["Don't know", "Yes", "No", "C"]),
        (["C++", "C#", "C", "D"], ["C++", "C#", "C", "D"]),
        (["4", "3", "2", "1"], ["4", "3", "2", "1"]),
    ],
)
def test_awkward_labels(write, names, labels):
    draws = read_draws([write(table(names))], labels[::-1])
    assert np.array_equal(draws.values[0], ROWS[:, ::-1])


def test_a_header_in_a_comment_labels_the_columns(write):
    path = write(saved_by_numpy(header=" ".join(LABELS)))
    assert np.array_equal(read_draws([path], LABELS[::-1]).values[0], ROWS[:, ::-1])


@pytest.mark.parametrize(("name", "yes"), [("theta", 0.25), ("theta[1]", 0.25), ("NO", 0.75)])
@pytest.mark.parametrize("cell", ["0.25", "0,25"])
def test_one_column_serves_for_two_categories(write, name, yes, cell):
    draws = read_draws([write(f"{name}\n{cell}\n{cell}\n")], ["yes", "no"])
    assert draws.values.tolist() == [[[yes, 1 - yes]] * 2]


@pytest.mark.parametrize(
    ("chain", "draw", "chain_names"),
    [(".chain", ".iteration", [1, 2]), ("Chain", "Draw", [0, 1]), ("chain", "iter", ["c9", "c10"])],
)
def test_rows_may_come_in_any_order(write, chain, draw, chain_names):
    counters = {chain: np.repeat(chain_names, 15), draw: np.tile(range(15), 2)}
    frame = pd.DataFrame(ROWS, columns=THETA).assign(
        **counters, diverging=np.arange(30) < 2, n_steps=3, remark="fine"
    )
    draws = read_draws([write(frame.sample(frac=1, random_state=1).to_csv())], LABELS)
    assert np.array_equal(draws.values, VALUES)
    assert (draws.divergences, draws.gradients) == (2, 90)


def test_interleaved_chains_keep_their_order_without_draw_numbers(write):
    frame = pd.DataFrame(VALUES.swapaxes(0, 1).reshape(-1, 4), columns=THETA)
    path = write(frame.assign(chain=[1, 2] * 15).to_csv(index=False))
    assert np.array_equal(read_draws([path], LABELS).values, VALUES)


@pytest.mark.parametrize("ending", ["", ",,,\n"])
def test_values_that_no_sampler_should_give_are_read_as_written(write, ending):
    path = write("a,b,c,d\nNaN,inf,-Inf,NA\n-0.5,0,5e-324,+inf\n" + ending)
    expected = [[np.nan, np.inf, -np.inf, np.nan], [-0.5, 0, 5e-324, np.inf]]
    np.testing.assert_array_equal(read_draws([path], list("abcd")).values[0], expected)


@pytest.mark.parametrize("digits", [6, 15, 17, 25])
def test_values_are_correctly_rounded(write, digits):
    values = np.exp(np.random.default_rng(1).uniform(-300, 0, 5000))
    cells = [f"{value:.{digits}g}" for value in values]
    path = write("\n".join(["x", *cells, ""]))
    assert read_scalars([path], ["x"]).values.ravel().tolist() == [float(cell) for cell in cells]


def test_files_are_joined_by_label(write):
    first = write(table(LABELS, VALUES[0]), "1.csv")
    second = write(table(LABELS[::-1], VALUES[1, :, ::-1]), "2.csv")
    assert np.array_equal(read_draws([first, second], LABELS).values, VALUES)


def test_files_that_do_not_go_together(write, refusal):
    first = write(table(), "1.csv")
    assert "twice" in refusal(read_draws, [first, first], LABELS)
    assert "numbered columns" in refusal(read_draws, [first, write(table(LABELS))], LABELS)


def test_scalars_come_in_the_order_asked_for(write, refusal):
    path = write(table(["mu", "sigma", "beta.1", "lp__"]))
    draws = read_scalars([path], ["beta[1]", "mu"])
    assert np.array_equal(draws.values[0], ROWS[:, [2, 0]])
    assert "'tau'" in refusal(read_scalars, [path], ["mu", "tau"])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (table()[:-12], "cut off within its last number"),
        (table()[:-30], "cut off: its last row has 3 of 4 cells"),
        (table()[:-30] + "\n", "Line 31 has no value for 'theta[4]'"),
        ("mu,theta1,theta2,theta3,theta4,lp\n1,.1,.2,.3,.4,5\n1,.1,.2,.3,.4", "5 of 6 cells"),
        (table() + ".1,,.3,.4\n", "Line 32 has no value for 'theta[2]'"),
        ("# run\n" + table() + "#DIV/0!,.2,.3,.4\n", "Line 33: '#DIV/0!' in column 'theta[1]'"),
        (table() + ".1,.2,.3,.4,.5\n", "Line 32 has 5 cells"),
        (table(["p1", "p2", "p3", "p4"]), "The draws have 'p': name one with --var"),
        (table(["theta1", "theta2", "theta3", "theta5"]), "without gaps"),
        (table(["theta.1.1", "theta.2.1", "theta.1.2", "theta.2.2"]), "one vector"),
        (table(["theta1", "theta2", "theta3", "theta3"]), "repeat the index '3'"),
        (table(["iPhone", "Android", "Windows", "Nokia"]), "Use the same labels"),
        (table(THETA[:3], ROWS[:, :3]), "of shape (chain, draw, 4)"),
        (table([*THETA, "draw"], np.c_[ROWS, np.arange(30) % 15]), "more than once"),
        (table(values=ROWS[:0]), "no draws"),
        (table().encode("utf-16"), "UTF-8"),
        (pickle.dumps(ROWS), "pickle"),
        ("", "empty"),
    ],
    ids=lambda value: value[:20],
)
def test_refusals_name_the_cause(write, refusal, content, cause):
    assert cause in refusal(read_draws, [write(content)], LABELS)


def test_oversize_text_is_refused_before_it_is_parsed(write, refusal, monkeypatch):
    monkeypatch.setattr(delimited, "MAX_VALUES", 50)
    assert "past the limit" in refusal(read_draws, [write(table() + "unreadable\n")], LABELS)
