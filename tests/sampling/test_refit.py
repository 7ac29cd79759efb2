"""nutpie's compiled code may be reused only for a model that computes the same density."""

import numpy as np
import nutpie
import pymc as pm
import pytensor
import pytest
from scipy import stats

import conjucheck as cc
from conjucheck.frontends.pymc.fingerprint import fingerprint
from conjucheck.frontends.pymc.starts import JitteredStarts
from conjucheck.sampling.pymc import refit

LOG = pm.distributions.transforms.log


def with_closure(k):
    return pm.CustomDist("mu", logp=lambda value: -((value - k) ** 2))


def with_symbolic_closure(k):
    return pm.CustomDist("mu", dist=lambda size: k + pm.Normal.dist(size=size))


def with_potential(k):
    mu = pm.Flat("mu")
    pm.Potential("prior", -k * mu**2)


def with_scan(k):
    mu = pm.Normal("mu")
    path = pytensor.scan(lambda x: x / (1 + k), outputs_info=mu, n_steps=3, return_updates=False)
    pm.Normal("y", path, observed=np.zeros(3))


def print_of(build, k):
    with pm.Model() as model:
        build(k)
    return fingerprint([model.logp()], model)


@pytest.mark.parametrize(
    "build",
    [
        lambda k: pm.Normal("mu", k),
        lambda k: pm.Normal("mu", 1 + k * 1e-12),
        lambda k: pm.Normal("mu", np.r_[np.zeros(2000), k, np.zeros(2000)]),
        lambda k: pm.Normal("mu", pytensor.shared(float(k))),
        lambda k: pm.Normal("mu", pm.Data("centre", np.zeros(1 + k))),
        lambda k: pm.Normal("y", pm.Normal("mu"), observed=[k, 5]),
        lambda k: [pm.Normal, pm.Laplace][k - 1]("mu", 0, 1),
        lambda k: pm.HalfNormal("mu", default_transform=[None, LOG][k - 1]),
        lambda k: pm.Truncated("mu", pm.Normal.dist(), lower=k),
        with_closure,
        with_symbolic_closure,
        with_potential,
        with_scan,
    ],
)
def test_whatever_changes_the_density_changes_the_fingerprint(build):
    first, again, other = (print_of(build, k) for k in (1, 1, 2))
    assert again in {first}
    assert other != first


@pytest.mark.parametrize(
    "name", ["two-polls", "births", "midges", "eight-schools", "two-modes", "wall", "covariance"]
)
def test_a_familys_simulations_share_a_fingerprint(name, rng):
    models = [cc.named_problem(name).simulate(rng)[0].model() for _ in range(2)]
    assert len({fingerprint([model.logp()], model) for model in models}) == 1


def test_starts_follow_the_initval_and_the_data_and_change_no_model():
    models = []
    for centre, initval in (100, None), (200, None), (200, 300):
        with pm.Model() as model:
            pm.Normal("mu", pm.Data("centre", float(centre)), initval=initval)
        models.append(model)
    starts = [JitteredStarts(model) for model in models]
    assert [each(1)[0] for each in starts] == pytest.approx([100, 200, 300], abs=1)
    assert starts[0](1) == starts[0](1) != starts[0](2)
    assert models[0]["centre"].get_value() == 100


class NormalMeans(cc.Problem):
    """Only the centre is compiled in. It does not override `data`."""

    def __init__(self, y, centre):
        self.y, self.centre = y, centre
        means = (centre + np.array([y[label] for label in "ab"])) / 2
        self.posterior = cc.Independent({"mu": stats.norm(means, 0.5**0.5)})

    def arguments(self):
        return {"y": self.y, "centre": self.centre}

    def model(self):
        y = np.array(list(self.y.values()), dtype=float)
        with pm.Model(coords={"group": [str("ab".index(label)) for label in self.y]}) as model:
            pm.Data("unused", y)
            mu = pm.Normal("mu", self.centre, initval=y / 2, dims="group")
            pm.Normal("y", mu, observed=pm.Data("observed", y))
        return model


@pytest.mark.slow
def test_a_users_family_is_compiled_again_only_for_another_prior(monkeypatch):
    compile_model, compiled = nutpie.compile_pymc_model, []

    def counting(model, **options):
        compiled.append(model)
        return compile_model(model, **options)

    monkeypatch.setattr(nutpie, "compile_pymc_model", counting)
    monkeypatch.setattr(refit, "_COMPILED", {})
    for y, centre, compilations in [
        ({"a": 1, "b": 2}, 0, 1),
        ({"b": 7, "a": -3}, 0, 1),  # other data, starts and order of labels
        ({"a": 1, "b": 2}, 9, 2),
        ({"a": 4, "b": 0}, 0, 2),
    ]:
        result = cc.compare(NormalMeans(y, centre), "nutpie", seed=1, progress=False)
        assert (result.verdict, len(compiled)) == ("pass", compilations)
