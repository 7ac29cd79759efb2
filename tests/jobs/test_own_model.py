import numpy as np
import pymc as pm
import pytensor
import pytest

import conjucheck as cc

TINY = cc.DirichletMultinomial({"a": 3, "b": 2, "c": 1}, prior=[1, 2, 3])


def categorical_rows(prior=(1, 2, 3)):
    with pm.Model() as model:
        pm.Categorical("y", pm.Dirichlet("p", np.array(prior, float)), observed=[0, 0, 0, 1, 1, 2])
    return model


def normalised_gammas():
    with pm.Model() as model:
        weights = pm.Gamma("weights", np.array([1.0, 2, 3]), 1)
        pm.Multinomial("y", 6, pm.Deterministic("p", weights / weights.sum()), observed=[3, 2, 1])
    return model


def test_a_right_model_passes_by_density_and_by_draws():
    result = cc.compare(TINY, model=categorical_rows(), var_name="p", seed=1)
    assert (result.verdict, result.model_check.matches) == ("pass", True)


def test_a_model_with_other_free_variables_is_compared_too():
    result = cc.compare(TINY, model=normalised_gammas(), var_name="p", seed=1)
    assert (result.verdict, result.model_check.matches) == ("pass", True)


def test_a_model_too_slightly_wrong_for_draws_to_show_still_fails():
    result = cc.compare(
        TINY, model=categorical_rows((1, 2, 3.001)), var_name="p", seed=1, draws=200
    )
    assert (result.verdict, result.judgement.findings[0].kind) == ("fail", "wrong model")


def test_a_wrong_sampler_on_a_right_model_gets_the_blame(phones):
    result = cc.compare(phones, "advi", model=phones.model(), seed=1, n=300)
    assert (result.verdict, result.model_check.matches) == ("fail", True)
    assert "so the sampler" in str(result)


def test_a_beta_with_a_binomial():
    with pm.Model() as model:
        pm.Binomial("y", 100, pm.Beta("p", 4, 6), observed=14)
    result = cc.compare(cc.named_problem("binomial"), model=model, var_name="p", seed=1)
    assert (result.verdict, result.model_check.matches) == ("pass", True)


def test_the_models_own_labels_and_huge_counts():
    counts = {"a": 10**12, "b": 10**11, "c": 5}
    model = cc.DirichletMultinomial({label: counts[label] for label in "cab"}).model()
    assert cc.check_model(model, cc.DirichletMultinomial(counts)).matches
    assert not cc.check_model(model, cc.DirichletMultinomial(counts | {"c": 6})).matches


@pytest.mark.parametrize(
    ("problem", "name", "words"),
    [(TINY, "theta", "one of 'p'"), (cc.named_problem("phones"), "p", "3 entries")],
)
def test_a_model_that_does_not_fit_the_problem_is_refused(problem, name, words):
    with pytest.raises(cc.InputError, match=words):
        cc.compare(problem, model=categorical_rows(), var_name=name)


@pytest.mark.parametrize(
    ("cut", "matches"), [({"lower": 1e-4}, False), ({"upper": 0.15}, False), ({}, True)]
)
def test_a_model_that_lacks_a_part_of_the_posterior_does_not_match(cut, matches):
    with pm.Model() as model:
        prior = pm.Truncated("p", pm.Beta.dist(0.1, 0.1), **cut) if cut else pm.Beta("p", 0.1, 0.1)
        pm.Binomial("y", 20, prior, observed=0)
    assert cc.check_model(model, cc.DirichletMultinomial([0, 20], 0.1), "p").matches is matches


@pytest.mark.parametrize("name", ["empty-0.01", "rare-event", "mixed-scales", "wide-100"])
def test_the_built_in_model_matches_on_hard_problems(name):
    problem = cc.named_problem(name)
    assert cc.check_model(problem.model(), problem).matches is True


def test_float32_prevents_a_judgement_unless_the_fault_is_gross():
    def judged(prior):
        with pytensor.config.change_flags(floatX="float32"):
            return cc.check_model(categorical_rows(prior), TINY, "p")

    assert (judged((1, 2, 3)).matches, "float32" in judged((1, 2, 3)).reason) == (None, True)
    assert judged((1, 2, 4)).matches is False


def test_a_random_density_prevents_a_judgement():
    with pm.Model() as model:
        batch = pm.Minibatch(np.int32([0, 0, 0, 1, 1, 2]), batch_size=3)
        pm.Categorical("y", pm.Dirichlet("p", [1.0, 2, 3]), observed=batch, total_size=6)
    found = cc.check_model(model, TINY, "p")
    assert (found.matches, "random" in found.reason) == (None, True)


@pytest.mark.filterwarnings("ignore:.*experimental")
@pytest.mark.parametrize(("prior", "matches"), [(4, True), (5, False)])
def test_a_model_written_with_named_dims(prior, matches):
    import pymc.dims as pmd

    with pm.Model(coords={"answer": ["yes", "no"]}) as model:
        shapes = pmd.as_xtensor(np.array([prior, 6.0]), dims=("answer",))
        theta = pmd.Dirichlet("theta", shapes, core_dims="answer")
        pm.Multinomial("y", 100, theta.values, observed=[14, 86])
    assert cc.check_model(model, cc.named_problem("binomial")).matches is matches
