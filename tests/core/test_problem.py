"""A family of the user's own may be written in any of Python's usual styles."""

import copy
import dataclasses
import datetime
import inspect
import pickle
from functools import cached_property

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import conjucheck as cc
from conjucheck.testing import assert_problem

Y = [1.2, 0.3, 0.8]


def posterior_of(y):
    size = len(y) + 1
    return cc.Independent({"mu": stats.norm(np.nansum(y) / size, size**-0.5)})


class Plain(cc.Problem):
    def __init__(self, y, extra=None):
        self.y = np.array(y, dtype=float)
        self.extra = extra
        self.posterior = posterior_of(self.y)
        self._entries = self._key = "mine"

    def arguments(self):
        return {"y": self.y, "extra": self.extra}


@dataclasses.dataclass(frozen=True)
class Frozen(cc.Problem):
    y: list

    @cached_property
    def posterior(self):
        return posterior_of(self.y)

    def arguments(self):
        return {"y": self.y}


@dataclasses.dataclass(slots=True)
class Slotted(cc.Problem):
    y: list

    @property
    def posterior(self):
        return posterior_of(self.y)

    def arguments(self):
        return {"y": self.y}


class FromVars(cc.Problem):
    def __init__(self, y):
        self.y = y

    @property
    def posterior(self):
        return posterior_of(self.y)

    def arguments(self):
        return dict(vars(self))


class Titled(Plain):
    def __init__(self, y, extra=None, title="untitled"):
        super().__init__(y, extra)
        self.title = title

    def to_dict(self):
        return super().to_dict() | {"title": self.title}


class Annotated(cc.GammaPoisson):
    def __init__(self, *args, **kwargs):
        super().__init__(*args, **kwargs)
        self.note = "set after the built-in constructor"


@pytest.mark.parametrize(
    "problem",
    [
        Plain(Y),
        Plain([1, np.nan]),
        Plain(Y, {2001: 1.0, 2002: 2.0}),
        Plain(Y, range(3)),
        Plain(Y, datetime.date(2020, 1, 1)),
        Plain(Y, [np.ones(2), np.ones(1)]),
        Frozen(Y),
        Slotted(Y),
        FromVars(Y),
        Titled(Y, title="mine"),
        Annotated([3], shape=1, rate=1),
    ],
    ids=repr,
)
def test_a_family_can_be_copied_stored_and_tested(problem, tmp_path):
    problem.save(tmp_path / "problem.json")
    assert cc.load_problem(tmp_path / "problem.json") == problem
    assert pickle.loads(pickle.dumps(problem)) == problem
    assert copy.deepcopy(problem) == problem
    assert "JSON" in assert_problem(problem)


@pytest.mark.parametrize(
    ("first", "second"),
    [(np.inf, -np.inf), (np.inf, None), ([np.inf], [np.nan]), ("1", 1), ({1: 2}, {1: 3})],
)
def test_other_arguments_make_another_problem(first, second):
    assert Plain(Y, first) != Plain(Y, second)


def test_an_infinite_argument_is_not_saved_as_none(tmp_path):
    with pytest.raises(cc.InputError, match="not finite"):
        Plain(Y, np.inf).save(tmp_path / "problem.json")
    assert not list(tmp_path.iterdir())


def test_the_labels_of_a_series_tell_problems_apart():
    ab, ba = (pd.Series([1.0, 2.0], index=list(labels)) for labels in ("ab", "ba"))
    assert Plain(Y, ab) == Plain(Y, ab.copy())
    assert Plain(Y, ab) != Plain(Y, ba)


@pytest.mark.parametrize("table", [pd.Series(Y), pd.DataFrame({"y": Y})], ids=["series", "frame"])
def test_a_table_is_not_saved_as_its_printed_text(table, tmp_path):
    with pytest.raises(cc.InputError, match="'extra'"):
        Plain(Y, table).save(tmp_path / "problem.json")


def test_what_a_family_adds_to_its_dictionary_is_kept(tmp_path):
    Titled(Y, title="mine").save(tmp_path / "problem.json")
    assert cc.load_problem(tmp_path / "problem.json").title == "mine"
    assert Titled(Y, title="mine") != Titled(Y)


def test_a_family_may_name_its_abilities_as_base_classes():
    class Declared(Plain, cc.abilities.HasFaults):
        def faults(self, values=None):
            return ()

    assert Declared(Y).faults() == ()


def test_a_file_may_name_a_users_class_like_a_built_in_one(tmp_path):
    namesake = type("ParetoUniform", (FromVars,), {"__module__": __name__})
    (tmp_path / "old.json").write_text('{"schema": 1, "family": "ParetoUniform", "y": [1.0]}')
    assert cc.load_problem(tmp_path / "old.json") == namesake([1.0])


@pytest.mark.parametrize("name", ["phones", "births", "cement", "eight-schools", "coal", "wall"])
def test_a_built_in_problem_cannot_change(name):
    problem = cc.named_problem(name)
    for each in (problem, copy.deepcopy(problem)):
        with pytest.raises(AttributeError, match="cannot change"):
            each.posterior = None
        with pytest.raises(AttributeError, match="cannot change"):
            del each.posterior


def test_constructors_show_their_parameters():
    assert list(inspect.signature(cc.GammaPoisson).parameters)[:2] == ["counts", "exposure"]


def test_problems_with_other_data_hash_apart():
    assert len({hash(cc.DirichletMultinomial([count, 1])) for count in range(50)}) == 50


class WrongGradient(Plain):
    dim = 1

    def constrain(self, x):
        return {"mu": x[..., 0]}

    def log_density(self, x):
        return -2 * (x[..., 0] - sum(Y) / 4) ** 2

    def gradient(self, x):
        return np.full_like(x, 7)

    def unconstrained_draws(self, size, rng):
        return self.posterior.draw(size, rng)[:, None]


def test_a_gradient_is_tested_without_unconstrain():
    with pytest.raises(AssertionError, match="gradient"):
        assert_problem(WrongGradient(Y))


def test_a_mistake_in_a_property_is_not_taken_for_a_missing_ability():
    class Misspelt(WrongGradient):
        @property
        def dim(self):
            return self.sise

        def unconstrain(self, values):
            return values["mu"][..., None]

    with pytest.raises(AttributeError, match="sise"):
        assert_problem(Misspelt(Y))
