import numpy as np
import pytest

from benchmarks import chains
from conjucheck.checks.worth.longrun import Spectra


def averages_of(normals):
    return Spectra.of(np.moveaxis(normals, 2, 0).astype(np.float32)).averages()


@pytest.mark.parametrize("time", [0.3, 1, 5, 25])
def test_the_correlation_time_of_an_autoregression(time, rng):
    found = averages_of(chains.autoregressive(rng, (4, 4000, 100), time))
    assert found.time.mean() == pytest.approx(time, rel=0.1)


def test_walkers_that_drift_together_are_not_counted_as_independent(rng):
    found = averages_of(chains.coupled_walkers(rng, (16, 2000, 100), time=5, shared=0.2))
    assert found.time.mean() == pytest.approx(5 * (1 + 15 * 0.2), rel=0.15)


def test_a_slow_drift_under_noise_is_seen(rng):
    found = averages_of(chains.two_speeds(rng, (4, 4000, 100), time=60, slow_share=0.1))
    assert found.time.mean() == pytest.approx(0.9 + 0.1 * 60, rel=0.2)
