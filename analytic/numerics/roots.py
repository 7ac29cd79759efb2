"""Many roots at once, by Newton's method inside a shrinking bracket."""

from collections.abc import Callable

import numpy as np

from conjucheck.base.arrays import Floats, Indices

# Far more than bisecting the whole range of floats takes.
_MOST_STEPS = 500
_EPSILON = float(np.finfo(np.float64).eps)


def solve_increasing(
    miss_and_slope: Callable[[Floats, Indices], tuple[Floats, Floats]],
    start: Floats,
    scale: Floats,
    bracket: tuple[Floats | float, Floats | float] = (-np.inf, np.inf),
) -> Floats:
    """Find where each of a vector of increasing functions is zero.

    ``miss_and_slope(guess, which)`` evaluates the functions at the indices ``which``. Each must be
    close to a straight line over a small part of its ``scale``. No guess leaves the `bracket`.
    """
    roots = np.array(start, dtype=np.float64)
    which = np.arange(roots.size)
    guess = roots.copy()
    low, high = (np.full_like(roots, end) for end in bracket)
    last_step = last_miss = np.full_like(roots, np.inf)
    reach = 4 * scale
    for _ in range(_MOST_STEPS):
        if which.size == 0:
            return roots
        with np.errstate(all="ignore"):
            miss, slope = miss_and_slope(guess, which)
            low, high = np.where(miss < 0, guess, low), np.where(miss > 0, guess, high)
            newton = np.where(miss == 0, 0.0, -miss / slope)
            spacing = 4 * _EPSILON * np.abs(guess)
            # A slope that overflowed also gives a tiny step, but with a large miss.
            converged = (np.abs(newton) <= 1e-8 * scale[which] + spacing) & (np.abs(miss) < 1e-3)
            bracketed = np.isfinite(high - low)
            inside = (low < guess + newton) & (guess + newton < high)
            gaining = (np.abs(newton) <= reach) & (np.abs(miss) <= 0.7 * last_miss)
            shrinking = np.abs(newton) <= 0.7 * last_step
            trusted = converged | (inside & np.where(bracketed, shrinking, gaining))
            # Steps that gain nothing must grow, or rounding noise could stall the search.
            stride = np.fmin(reach, np.maximum(np.abs(newton), 2 * last_step))
            fallback = np.where(bracketed, (low + high) / 2 - guess, -np.sign(miss) * stride)
        step = np.where(trusted, newton, fallback)
        guess = guess + step
        roots[which] = guess
        going = ~(converged | (high - low <= 1e-14 * scale[which] + spacing))
        which, guess, low, high = which[going], guess[going], low[going], high[going]
        last_step, last_miss = np.abs(step[going]), np.abs(miss[going])
        reach = np.maximum(reach[going], 8 * last_step)
    raise ArithmeticError("A root search did not converge. Please report the shapes as a bug.")
