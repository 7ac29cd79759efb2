import pickle

import numpy as np
from scipy import stats

import conjucheck as cc
from conjucheck.base.vocabulary import Quantity, spoken
from conjucheck.checks.hypotheses.pairs import Feature, Pair


def test_a_pair_knows_its_scores_whatever_they_are_called():
    names = ("a", "a and b", "b and c", "c")
    pair = Pair(Feature(0, is_size=False), Feature(2, is_size=False)).quantity(names)
    assert (pair, pair.scores) == ("a and b and c", ("a", "b and c"))


def test_a_size_is_stored_and_spoken_in_different_words():
    pair = Pair(Feature(0, is_size=True), Feature(1, is_size=False)).quantity(("a", "b"))
    assert pair == "the extremeness of a and b"
    assert spoken(pair) == "the absolute normal score of a and b"


def test_a_quantity_keeps_its_words_on_the_way_from_a_worker():
    assert spoken(pickle.loads(pickle.dumps(Quantity("skew", "skewness")))) == "skewness"


def test_a_variable_keeps_a_name_that_a_test_has_too():
    draws = np.random.default_rng(1).normal(1, size=(4, 1000))
    worst = cc.check(draws, {"skew": stats.norm()}).judgement.findings[0]
    assert worst.text.startswith("skew: ")
