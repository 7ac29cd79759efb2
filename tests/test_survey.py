"""The survey's adapters, and how rows of a published table are measured again."""

import jax
import numpy as np
import pytest

import conjucheck as cc
from benchmarks import rows, survey
from examples.survey import with_blackjax, with_emcee, with_numpyro

TINY = cc.named_problem("tiny")
TABLE = """\
|  |  | a | b |
| --- | --- | --- | --- |
| easy | one | pass |  |
| hard | two | ? | **fail** |

Versions: pymc 6.5.1.
"""


class Counting:
    """The problem `tiny`, which counts the points at which its density is evaluated."""

    def __init__(self):
        self.count = 0

    def __getattr__(self, name):
        return getattr(TINY, name)

    def _add(self, x):
        self.count += np.size(x) // TINY.dim

    def log_density(self, x):
        if isinstance(x, jax.core.Tracer):
            jax.debug.callback(self._add, x)
        else:
            self._add(x)
        return TINY.log_density(x)


def counted_and_claimed(adapter, draws):
    problem = Counting()
    found = adapter(problem, draws=draws, chains=1, seed=1, tune=5)
    jax.effects_barrier()
    return np.array([problem.count, np.sum(found["n_steps"])])


@pytest.mark.slow
@pytest.mark.parametrize(
    "adapter", [with_numpyro.affine_invariant, with_numpyro.barker, with_emcee.sample]
)
def test_an_adapter_claims_the_evaluations_that_further_draws_cost(adapter):
    counted, claimed = counted_and_claimed(adapter, 20) - counted_and_claimed(adapter, 10)
    assert claimed == counted > 0


@pytest.mark.slow
def test_each_chain_of_the_ensemble_slice_sampler_follows_one_walker():
    shares = with_numpyro.ensemble_slice(TINY, draws=200, chains=4, seed=1, tune=200)["theta"]
    before = shares[:, :-1, 0].ravel()
    after = shares[:, 1:, 0].ravel()
    # A step along one of two directions keeps about half. Shuffled walkers keep a 32nd of that.
    assert np.corrcoef(before, after)[0, 1] > 0.25


@pytest.mark.slow
def test_mclmc_runs_on_the_installed_blackjax():
    found = with_blackjax.mclmc(TINY, draws=10_000, chains=4, seed=1)
    assert cc.check(found, TINY, tolerance=0.1).verdict == "pass"


def test_measured_rows_replace_or_join_the_published_ones():
    measured = {"two": {"a": "pass", "b": "pass"}, "new": {"a": "?", "b": "?"}}
    found = rows.merged(TABLE, measured, ["one", "new", "two", "never run"], key=1)
    assert list(found) == ["one", "new", "two"]
    assert found == {"one": {"a": "pass", "b": ""}, **measured}


def test_rows_of_other_versions_are_not_mixed():
    rows.require_versions(TABLE, rows.versions_line({"pymc": "6.5.1"}))
    with pytest.raises(SystemExit, match="measure all"):
        rows.require_versions(TABLE, rows.versions_line({"pymc": "6.5"}))


def test_the_picture_shows_the_worst_verdict_of_a_cell():
    cells = ["✓✓✓ 0.61", "✓?? 23", "??✗ limit", "✓✗! limit", "time-out", ""]
    verdicts = ["pass", "inconclusive", "fail", "error", "error", "skipped"]
    assert [survey.worst_in(text) for text in cells] == verdicts
