import numpy as np
import pytest

import conjucheck as cc
from conjucheck.sampling import registry
from tests import samplers_under_test as mine


def test_a_run_records_a_fresh_seed_that_repeats_it(phones):
    first = cc.compare(phones, mine.right, draws=200, chains=2)
    again = cc.compare(phones, mine.right, draws=200, chains=2, seed=first.run.seed)
    assert (again.rows, again.run) == (first.rows, first.run)
    assert first.run.sampler == "tests.samplers_under_test:right"
    assert first.run.settings == {"draws": 200, "chains": 2}
    assert first.run.versions["numpy"] == np.__version__


def test_options_reach_a_callable(phones):
    assert cc.compare(phones, mine.scaled, seed=1, sd=0.8).causes[0].name == "too-narrow"


@pytest.mark.parametrize("sampler", [mine.raises, mine.exits])
def test_a_crash_names_the_seed(sampler, phones):
    with pytest.raises(cc.SamplerError, match="seed 5"):
        cc.compare(phones, sampler, seed=5)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"sampler": "gibbs"}, "no sampler 'gibbs'"),
        ({"sampler": "no_such_module:f"}, "cannot be imported"),
        ({"draws": 0}, "draws is 0"),
        ({"draws": 10**8}, "past the limit"),
        ({"chains": 1.5}, "chains is 1.5"),
        ({"seed": -1}, "seed is -1"),
        ({"nuts_sampler": "nutpie"}, "would hide what ran"),
        ({"fault": "gremlins"}, "no fault 'gremlins'"),
        ({"fault": "repeated-chain", "chains": 1}, "two or more chains"),
        ({"fault": "too-wide", "sampler": "exact"}, "runs no PyMC model"),
    ],
)
def test_bad_settings_are_refused(settings, words, phones):
    with pytest.raises(cc.InputError, match=words):
        cc.compare(phones, **settings)


def test_a_missing_extra_says_what_to_install(phones, monkeypatch):
    monkeypatch.setattr(registry, "find_spec", lambda name: None)
    with pytest.raises(cc.InputError, match="'numpyro' extra"):
        cc.compare(phones, "numpyro")
