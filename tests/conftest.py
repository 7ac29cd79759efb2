import numpy as np
import pytest

import conjucheck as cc
from benchmarks import chains


@pytest.fixture
def phones():
    return cc.named_problem("phones")


@pytest.fixture
def rng():
    return np.random.default_rng(2026)


@pytest.fixture
def nuts_draws(phones, rng):
    """Correct draws with NUTS's autocorrelation, made without conjucheck."""
    return chains.to_simplex(chains.nuts_like(rng, (4, 1000, 4)), phones.posterior.alpha)


@pytest.fixture
def write(tmp_path):
    """Write text or bytes as they are, line ends included."""

    def write(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write
