import numpy as np
import pytest

from benchmarks.chains import to_digits
from conjucheck.base.rounding import Rounding


@pytest.mark.parametrize(
    ("save", "step_at_a_third"),
    [
        (np.asarray, 2.0**-54),
        (np.float32, 2.0**-25),
        (lambda x: np.float32(x).astype(str), 2.0**-25),
        (lambda x: to_digits(x, 6), 1e-6),
        (lambda x: np.float32(to_digits(x, 4)), 1e-4),
        (lambda x: x.round(3), 1e-3),
    ],
)
def test_the_grid_is_found_from_the_values(save, step_at_a_third, rng):
    values = save(rng.dirichlet([1, 1, 0.1], 500)).astype(float)
    assert Rounding.of(values).step(np.array([1 / 3])) == pytest.approx(
        step_at_a_third, abs=0, rel=1e-9
    )


def test_cells_are_narrower_below_a_power_of_ten():
    low, high = Rounding(digits=3).cells(np.array([[0.1, 0.25, -0.1]]))
    np.testing.assert_allclose(low, [[0.09995, 0.2495, -0.1005]])
    np.testing.assert_allclose(high, [[0.1005, 0.2505, -0.09995]])
