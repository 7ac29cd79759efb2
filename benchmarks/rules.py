"""The usual rules of thumb, applied to the same draws as conjucheck."""

from importlib.metadata import version
from zlib import crc32

import numpy as np
from arviz_stats.base import array_stats
from scipy import stats

from benchmarks.common import cached
from conjucheck.checks.verdict.summary import diagnose
from conjucheck.core.draws import Draws

RULES = ("R-hat, ESS", "10%", "2 MCSE", "3 MCSE", "4 MCSE", "thinned KS")
# Cached verdicts are good only for these rules. Change the number when you change `_alarms`.
_SOURCE = 2416834081, version("arviz-stats")


def alarms(draws, problem):
    """Return, for each rule, whether it rejects the draws."""
    key = crc32(np.ascontiguousarray(draws).data), draws.flat[0], draws.shape, repr(problem)
    return cached(lambda: {"alarms": _alarms(draws, problem)}, *key, _SOURCE)["alarms"].tolist()


def usual_alarms(result):
    """Return whether R-hat with ESS rejects a result's draws, and whether the 4-MCSE rule does."""
    exact, found = result.problem.posterior.marginals, result.diagnostics
    standard = np.moveaxis((result.draws - exact.mean) / np.sqrt(exact.variance), 2, 0)
    if not np.isfinite(standard).all():
        return True, True
    errors = np.abs([standard.mean(axis=(1, 2)), standard.std(axis=(1, 2), ddof=1) - 1])
    mcse = np.array([array_stats.mcse(standard, method=name) for name in ("mean", "sd")])
    return found.worst_r_hat > 1.01 or found.least_ess < 400, bool(np.any(errors > 4 * mcse))


def _alarms(draws, problem):
    alpha = problem.posterior.alpha
    exact = stats.beta(alpha, alpha.sum() - alpha)
    standard = np.moveaxis((draws - exact.mean()) / exact.std(), 2, 0)
    with np.errstate(all="ignore"):
        errors = np.abs([standard.mean(axis=(1, 2)), standard.std(axis=(1, 2), ddof=1) - 1])
        mcse = np.array([array_stats.mcse(standard, method=name) for name in ("mean", "sd")])
    thinned = exact.cdf(draws[:, ::5].reshape(-1, len(alpha)))
    distance = np.abs(np.sort(thinned, axis=0).T - (np.arange(len(thinned)) + 0.5) / len(thinned))
    diagnostics = diagnose(Draws(draws))
    return (
        diagnostics.worst_r_hat > 1.01 or diagnostics.least_ess < 400,
        np.any(errors[0] * exact.std() > 0.1 * exact.mean()),
        *(np.any(errors > limit * mcse) for limit in (2, 3, 4)),
        stats.kstwo.sf(distance.max() + 0.5 / len(thinned), len(thinned)) < 0.001,
    )
