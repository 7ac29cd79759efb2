"""The usual rules of thumb, applied to the same draws as conjucheck."""

import numpy as np
from arviz_stats.base import array_stats
from scipy import stats

RULES = ("R-hat, ESS", "10%", "2 MCSE", "3 MCSE", "4 MCSE", "thinned KS")


def alarms(result):
    """Return, for each rule, whether it rejects the draws of a conjucheck result."""
    alpha = result.problem.posterior.alpha
    exact = stats.beta(alpha, alpha.sum() - alpha)
    standard = np.moveaxis((result.draws - exact.mean()) / exact.std(), 2, 0)
    with np.errstate(all="ignore"):
        errors = np.abs([standard.mean(axis=(1, 2)), standard.std(axis=(1, 2), ddof=1) - 1])
        mcse = np.array([array_stats.mcse(standard, method=name) for name in ("mean", "sd")])
    thinned = exact.cdf(result.draws[:, ::5].reshape(-1, len(alpha)))
    distance = np.abs(np.sort(thinned, axis=0).T - (np.arange(len(thinned)) + 0.5) / len(thinned))
    return (
        result.diagnostics.worst_r_hat > 1.01 or result.diagnostics.least_ess < 400,
        np.any(errors[0] * exact.std() > 0.1 * exact.mean()),
        *(np.any(errors > limit * mcse) for limit in (2, 3, 4)),
        stats.kstwo.sf(distance.max() + 0.5 / len(thinned), len(thinned)) < 0.001,
    )
