"""Each support's map, Jacobian and gradient, against JAX's derivatives."""

import pickle

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import conjucheck as cc
from conjucheck.core import supports
from conjucheck.core.supports import interval
from conjucheck.core.transform import Transform

INF = np.inf
FOUR, SQUARE = {"k": tuple("abcd")}, {"i": tuple("abc"), "j": tuple("abc")}
VARIABLES = {
    "real": cc.Variable("v", FOUR),
    "positive": cc.Variable("v", support=supports.POSITIVE),
    "below": cc.Variable("v", FOUR, support=interval(-INF, 2)),
    "between": cc.Variable("v", FOUR, support=interval(-1, np.arange(4.0))),
    "mixed": cc.Variable("v", FOUR, support=interval([-INF, 3, -INF, 2], [INF, INF, -1, 7])),
    "simplex": cc.Variable("v", SQUARE, simplex=True),
    "matrix": cc.Variable("v", SQUARE, symmetric=True, support=supports.POSITIVE_DEFINITE),
}


@pytest.mark.parametrize("variable", VARIABLES.values(), ids=VARIABLES)
def test_a_transform_agrees_with_its_derivatives(variable, rng):
    transform = Transform([cc.Variable("first"), variable])
    points = rng.normal(size=(5, transform.dim))
    weights = {"first": np.array(2.0), "v": rng.normal(size=variable.shape)}

    def free_entries(x):
        value = transform.constrain(x)["v"]
        return value[..., :-1].ravel() if variable.simplex else variable.to_columns(value)

    def target(x):
        values = transform.constrain(x)
        return sum((weights[k] * values[k]).sum() for k in values) + transform.log_jacobian(x)

    def by_jax(x):
        log_jacobian = jnp.linalg.slogdet(jax.jacobian(free_entries)(x)[:, 1:])[1]
        back = transform.unconstrain(transform.constrain(x))
        return log_jacobian, jax.grad(target)(x), transform.gradient(x, weights), back

    with jax.enable_x64(True):
        log_jacobian, derived, traced, back = jax.jit(jax.vmap(by_jax))(points)
    np.testing.assert_allclose(transform.log_jacobian(points), log_jacobian, atol=1e-10)
    np.testing.assert_allclose(traced, derived, atol=1e-10)
    np.testing.assert_allclose(transform.gradient(points[0], weights), derived[0], atol=1e-10)
    np.testing.assert_allclose(back, points, atol=1e-9)
    np.testing.assert_allclose(transform.unconstrain(transform.constrain(points)), points)


def test_variables_compare_by_their_supports():
    for name, variable in VARIABLES.items():
        again = pickle.loads(pickle.dumps(variable))
        assert [key for key, other in VARIABLES.items() if other == again] == [name]
    assert interval(0, 1) != interval(0, 2)
    assert cc.Variable("v", FOUR, support=supports.SIMPLEX) == cc.Variable("v", FOUR, simplex=True)
    assert cc.Variable("v", support=supports.DISCRETE).discrete


@pytest.mark.parametrize("flag", ["discrete", "symmetric"])
def test_a_variable_without_coordinates_is_refused(flag):
    with pytest.raises(cc.UnsupportedError, match=flag):
        Transform([cc.Variable("v", SQUARE, **{flag: True})])
