import json
import pickle
from pathlib import Path

import numpy as np
import pytest

import conjucheck as cc
from conjucheck import cli

UCB = Path(__file__).parents[1] / "data" / "ucb.csv"
# The posteriors of the share of yes are Beta(2, 1) and Beta(1, 2).
SMALL = cc.DirichletMultinomial({"A": {"yes": 1, "no": 0}, "B": {"yes": 0, "no": 1}})
THREE = cc.DirichletMultinomial(
    {"A": {"x": 30, "y": 50, "z": 20}, "B": {"x": 36, "y": 40, "z": 24}}
)


def test_the_smallest_table_by_derivation():
    answers = cc.ask(SMALL, best="yes", difference=("A", "B"), ratio=("A", "B"), against_same=True)
    expected = {
        "P(A has the largest share of yes)": 5 / 6,
        "expected loss in the share of yes from choosing A": 1 / 30,
        "expected loss in the share of yes from choosing B": 11 / 30,
        "A:yes - B:yes: mean": 1 / 3,
        "A:yes - B:yes: sd": 1 / 3,
        "P(A:yes > B:yes)": 5 / 6,
        "A:yes / B:yes: mean": np.inf,
        "Bayes factor against the same shares in all groups": (1 / 4) / (1 / 6),
    }
    assert {text: answers[text].exact for text in expected} == pytest.approx(expected)
    assert "does not exist" in repr(answers)


@pytest.mark.parametrize(
    "asked",
    [
        {"exceeds": ("a", " B"), "category": "Y"},
        {"exceeds": ("A", "B"), "best": "y"},
        {"exceeds": ("A:y", "B: y")},
        {"exceeds": ("theta[A, y]", "theta[B,y]")},
    ],
)
def test_every_way_to_name_two_cells(asked):
    assert cc.ask(THREE, **asked)["P(A:y > B:y)"].exact > 0.9


def test_each_row_is_answered_as_if_it_stood_alone():
    asked = {"largest": True, "predict": 20, "against_prior": 2, "against_shares": "equal"}
    asked |= {"groups": {"s": ["x", "y"]}, "prior_sizes": [9], "weights": True}
    table = cc.ask(THREE, **asked)
    alone = cc.ask(cc.DirichletMultinomial({"x": 36, "y": 40, "z": 24}), **asked)
    assert [table[f"B: {a.question}"].exact for a in alone] == [a.exact for a in alone]


def test_estimates_lie_within_their_errors_only_for_right_draws(rng):
    def answers(second):
        draws = np.stack([rng.dirichlet(row, (4, 1000)) for row in ([31, 51, 21], second)], axis=2)
        pairs = {"difference": [("A", "B"), ("B:x", "B:z")], "ratio": ("A", "B:y")}
        return cc.ask(THREE, draws, best="x", largest=True, predict=10, **pairs)

    def errors(answers):
        return np.abs([(a.sampled - a.exact) / a.mcse for a in answers if a.mcse > 0])

    right = answers([37, 41, 25])
    assert len(errors(right)) == 37
    assert errors(right).max() < 4
    assert errors(answers([41, 37, 25])).max() > 10
    assert max(map(len, repr(right).splitlines())) <= 80


@pytest.mark.parametrize(
    ("problem", "asked", "said"),
    [
        (THREE, {"difference": ("A", "B")}, "--category"),
        (THREE, {"difference": ("x", "y")}, "no group 'x'"),
        (THREE, {"ratio": ("A:w", "B:x")}, "no category 'w'"),
        (THREE, {"category": "x"}, "--category"),
        (SMALL, {"exceeds": ("A", "A")}, "Both sides"),
        (SMALL, {"best": "A"}, "no category 'A'"),
        (SMALL.with_prior([[1, 1], [1, 2]]), {"against_same": True}, "different priors"),
        (cc.DirichletMultinomial([3, 1]), {"best": "1"}, "--best"),
        (cc.DirichletMultinomial([3, 1]), {"against_same": True}, "--against-same"),
        (SMALL, {"against_shares": "1/2,49/100"}, "sum to 99/100"),
        (SMALL, {"against_shares": "1/0,1"}, "not a number"),
        (SMALL, {"against_shares": "0:0"}, "positive"),
    ],
)
def test_what_does_not_apply_is_refused(problem, asked, said):
    with pytest.raises(cc.InputError, match=said):
        cc.ask(problem, **asked)


@pytest.mark.parametrize(
    ("shares", "likelihood"),
    [("equal", 1 / 4), ("3:1", 27 / 64), ("3/4, 1/4", 27 / 64), ("b=1/3,a=2/3", 32 / 81)],
)
def test_fixed_shares_as_people_write_them(shares, likelihood):
    # Under a flat prior every split of four answers has probability 1/5.
    answers = cc.ask(cc.DirichletMultinomial({"a": 3, "b": 1}), against_shares=shares)
    assert answers[0].exact == pytest.approx(1 / 5 / likelihood)


def test_the_command_on_one_department(capfd):
    options = "--column Admit --by Gender --where Dept=A --difference Female,Male --json"
    assert cli.run(["exact", "--data", str(UCB), *options.split()]) == 0
    mean = json.loads(capfd.readouterr().out)["answers"][0]
    assert mean["exact"] == pytest.approx(90 / 110 - 513 / 827)
    assert set(mean) == {"question", "exact", "sampled", "mcse", "note", "place", "error"}


def test_digits_follow_the_sd_and_the_distance_from_one():
    poll = cc.ask(cc.named_problem("poll-1988"), exceeds=("Bush", "Dukakis"))
    assert repr(poll).endswith("0.999966")
    huge = cc.DirichletMultinomial([10**10, 10**10, 2 * 10**10])
    assert "0.4999951" in repr(cc.ask(huge, groups={"s": ["1", "2"]}))  # 0.5 - 1.96 * 2.5e-6


def test_plots_show_labels_literally_and_the_exact_density():
    problem = cc.DirichletMultinomial({"_a": {"$^$": 0, "n": 0}, "$_$": {"$^$": 0, "n": 0}})
    answers = cc.ask(problem, best="$^$", difference=("_a", "$_$"), predict=5, prior_sizes=[9])
    rivals, difference, *others = pickle.loads(pickle.dumps(answers)).plots().values()
    assert [text.get_text() for text in rivals.legends[0].get_texts()] == ["_a", "$_$"]
    x, height = difference.axes[0].lines[0].get_data()
    np.testing.assert_allclose(height, 1 - np.abs(x), atol=1e-8)  # of two uniform shares
    assert rivals.png(30) != difference.png(30)
    assert len(others) == 2
