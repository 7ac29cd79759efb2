"""ArviZ's figures beside the exact ones."""

import numpy as np
from arviz_stats.base import array_stats

from conjucheck.base.arrays import Floats
from conjucheck.checks.intervals import interval_errors
from conjucheck.checks.verdict import Workings
from conjucheck.core.findings import Finding, Kind, Unit
from conjucheck.core.posterior import Posterior, discrete_columns
from conjucheck.results.records import Row

STATISTICS = ("mean", "variance", "eti_low", "eti_high", "hdi_low", "hdi_high")


def arviz_summary(
    values: Floats, labels: tuple[str, ...], ci_prob: float
) -> tuple[Floats, tuple[Finding, ...]]:
    """Return ArviZ's figures by statistic and variable, and any that it got wrong.

    The battery judges the draws. That extends to ArviZ's figures by confirming each against the
    draws, which stays sound where a figure's own error is far from normal.
    """
    if not np.isfinite(values).all():
        return np.full((len(STATISTICS), len(labels)), np.nan), ()
    columns = np.array(values.reshape(-1, values.shape[2]).T, order="C")
    with np.errstate(all="ignore"):
        sampled = _arviz_figures(columns, ci_prob)
        columns.sort(axis=1)
        return sampled, _confirm(sampled, columns, labels, ci_prob)


def tabulate(
    sampled: Floats, values: Floats, posterior: Posterior, workings: Workings | None, ci_prob: float
) -> tuple[Row, ...]:
    """Return a row for each variable and statistic, with the error of ArviZ's figure."""
    dist, discrete = posterior.marginals, discrete_columns(posterior.variables)
    exact = np.vstack([dist.mean, dist.variance, dist.eti(ci_prob).T, dist.hdi(ci_prob).T])
    mcse, error = np.full((2, *exact.shape), np.nan)
    if workings:
        with np.errstate(all="ignore"):
            mcse[0] = workings.margins.mean_error * np.sqrt(dist.variance)
            mcse[1] = workings.margins.variance_error * dist.variance
            error[:2] = (sampled[:2] - exact[:2]) / mcse[:2]
            mcse[2:], error[2:] = interval_errors(
                sampled[2:], exact[2:], values, dist, workings.battery, ci_prob
            )
        # A discrete variable's interval jumps from one value to the next, and has no MCSE.
        mcse[2:, discrete], error[2:, discrete] = np.nan, np.nan
    figures = np.stack([exact, sampled, mcse, error], axis=2).transpose(1, 0, 2).tolist()
    return tuple(
        Row(label, statistic, *numbers)
        for label, block in zip(posterior.labels, figures, strict=True)
        for statistic, numbers in zip(STATISTICS, block, strict=True)
    )


def _arviz_figures(columns: Floats, ci_prob: float) -> Floats:
    return np.vstack(
        [
            array_stats.mean(columns, axis=-1, round_to="none"),
            array_stats.var(columns, axis=-1, round_to="none"),
            array_stats.eti(columns, ci_prob, axis=-1).T,
            array_stats.hdi(columns, ci_prob, axis=-1).T,
        ]
    )


def _confirm(
    sampled: Floats, ordered: Floats, labels: tuple[str, ...], ci_prob: float
) -> tuple[Finding, ...]:
    """Compare with the sorted draws, allowing only for conventions: n or n - 1, one rank."""
    size = ordered.shape[1]
    mean, variance = ordered.mean(axis=1), ordered.var(axis=1)
    low, high = np.empty((2, *sampled.shape))
    low[0] = high[0] = mean
    low[1], high[1] = variance * (1 - 1e-6), variance * (1 + 1e-6) * size / max(size - 1, 1)
    span = min(int(ci_prob * size), size - 1)
    start = (ordered[:, span:] - ordered[:, : size - span]).argmin(axis=1)
    tail = (1 - ci_prob) / 2 * (size - 1)
    variables = np.arange(len(labels))
    for row, rank in enumerate((tail, size - 1 - tail, start, start + span), start=2):
        below, above = np.floor(rank - 1).astype(int), np.ceil(rank + 1).astype(int)
        low[row] = ordered[variables, np.maximum(below, 0)]
        high[row] = ordered[variables, np.minimum(above, size - 1)]
    slack = 1e-13 * np.abs(ordered[:, [0, -1]]).max(axis=1)
    slacks = np.stack([slack, slack**2, *[slack] * 4])
    right = (low - slacks <= sampled) & (sampled <= high + slacks)
    right |= ~np.isfinite(low + high)  # the draws overflow, which the checks will find
    if size == 1:
        right[1] = True  # one draw has no variance
    return tuple(
        Finding(
            Kind.WRONG_SUMMARY,
            labels[variable],
            0.0,
            f"{labels[variable]}: ArviZ gives {sampled[row, variable]:.8g} for {STATISTICS[row]}, "
            f"but the draws give {(low + high)[row, variable] / 2:.8g}",
            int((~right).sum()),
            Unit.COUNT,
        )
        for row, variable in np.argwhere(~right)[:1]
    )
