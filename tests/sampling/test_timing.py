import time

import jax
import numba
import pytest

from conjucheck.sampling.pymc.timing import Compilations, watching


def test_nested_spans_count_once_and_earlier_ones_not_at_all(monkeypatch):
    monkeypatch.setattr(time, "time", lambda: 100.0)
    found = Compilations()
    found.spans += [(93, 94), (92, 96), (50, 60), (88, 91), (98, 99)]
    assert found.left_out_of(10) == 10 - 1 - 4 - 1


@pytest.mark.parametrize("jit", [numba.njit, jax.jit], ids=["numba", "jax"])
def test_only_the_first_call_compiles(jit):
    double = jit(lambda x: 2 * x)
    with watching(with_jax=True) as first:
        double(1.0)
    with watching(with_jax=True) as second:
        double(1.0)
    assert (bool(first.spans), second.spans) == (True, [])
