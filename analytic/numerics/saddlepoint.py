"""Normal scores of Beta and Gamma variables with large shapes.

On the logit (or log) scale the density is ``exp(-r**2 / 2)`` times a constant, where ``r`` is the
signed root of the deviance. Matching it to the normal density of ``z(r)`` gives

    z = r + log(u / r) / r + s**3 P(r s, w) + s**5 Q(r s, w) + O(s**7),

where ``u`` is the standardised variable, ``s**2 = 1/a + 1/b`` and ``w = (b - a) / (a + b)``. The
first two terms are Barndorff-Nielsen's r*. A Gamma variable is the limit ``w = 1``.
"""

import numpy as np

from conjucheck.base.arrays import Floats

# From here on the expansion is good to about 1e-11 for |z| < 8, and 1e-8 at |z| = 35.
LARGE_SHAPE = 1000.0


def corrected_root(
    root: Floats, standardised: Floats, scale: Floats, tilt: Floats | float
) -> Floats:
    """Return ``z`` from ``r``, ``u``, ``s`` and ``w``."""
    w = tilt
    w2 = w * w
    # The series in r s diverge far out, where they no longer matter.
    y = np.clip(root * scale, -1.5, 1.5)
    with np.errstate(divide="ignore", invalid="ignore"):
        closed = np.log(standardised / root) / root
    central = w / 3 + y * (-1 / 16 + 5 / 144 * w2 + y * (w * (-1 / 240 + 23 / 6480 * w2)))
    first = np.where(np.abs(y) < 1e-3 * np.sqrt(scale), scale * central, closed)

    p0 = w * (1 / 80 - 29 / 6480 * w2)
    p1 = 1 / 512 + w2 * (23 / 11520 - 553 / 622080 * w2)
    p2 = w * (-23 / 13440 + w2 * (71 / 181440 - 521 / 3265920 * w2))
    p3 = 1 / 12288 + w2 * (2687 / 19353600 + w2 * (12101 / 174182400 - 114329 / 4702924800 * w2))
    q0 = w * (-41 / 10752 + w2 * (11 / 80640 - 1487 / 13063680 * w2))
    q1 = 5 / 8192 + w2 * (1187 / 1433600 + w2 * (20747 / 348364800 - 276023 / 9405849600 * w2))
    s2 = scale * scale
    higher = (p0 + s2 * q0) + y * ((p1 + s2 * q1) + y * (p2 + y * p3))
    return root + first + scale * s2 * higher
