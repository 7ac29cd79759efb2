"""ArviZ's figures beside the exact ones."""

import numpy as np
from arviz_stats.base import array_stats

from conjucheck.checks.intervals import interval_errors
from conjucheck.checks.verdict import Assessment
from conjucheck.result import Finding, Row
from conjucheck.target import Floats, Target

STATISTICS = ("mean", "variance", "eti_low", "eti_high", "hdi_low", "hdi_high")


def summarise(
    values: Floats, target: Target, assessment: Assessment, ci_prob: float
) -> tuple[tuple[Row, ...], tuple[Finding, ...]]:
    """Return a row for each variable and statistic, and any figure that ArviZ got wrong.

    The battery judges the draws. That extends to ArviZ's figures by confirming each against the
    draws, which stays sound where a figure's own error is far from normal.
    """
    battery, margins, law = assessment.battery, assessment.margins, target.marginals
    exact = np.vstack([law.mean, law.variance, law.eti(ci_prob).T, law.hdi(ci_prob).T])
    sampled, mcse, error = np.full((3, *exact.shape), np.nan)
    misreported: tuple[Finding, ...] = ()
    if battery and margins:
        columns = np.array(values.reshape(-1, values.shape[2]).T, order="C")
        with np.errstate(all="ignore"):
            sampled = _arviz_figures(columns, ci_prob)
            columns.sort(axis=1)
            misreported = _confirm(sampled, columns, target.labels, ci_prob)
            mcse[0] = margins.mean_error * np.sqrt(law.variance)
            mcse[1] = margins.variance_error * law.variance
            error[:2] = (sampled[:2] - exact[:2]) / mcse[:2]
            mcse[2:], error[2:] = interval_errors(
                sampled[2:], exact[2:], columns, law, battery, ci_prob
            )
    figures = np.stack([exact, sampled, mcse, error], axis=2).transpose(1, 0, 2).tolist()
    rows = tuple(
        Row(label, statistic, *numbers)
        for label, block in zip(target.labels, figures, strict=True)
        for statistic, numbers in zip(STATISTICS, block, strict=True)
    )
    return rows, misreported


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
    if size == 1:
        right[1] = True  # one draw has no variance
    return tuple(
        Finding(
            "wrong summary",
            labels[variable],
            0.0,
            f"{labels[variable]}: ArviZ gives {sampled[row, variable]:.8g} for {STATISTICS[row]}, "
            f"but the draws give {(low + high)[row, variable] / 2:.8g}",
        )
        for row, variable in np.argwhere(~right)[:1]
    )
