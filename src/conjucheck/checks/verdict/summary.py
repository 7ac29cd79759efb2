"""ArviZ's diagnostics, and its figures beside the exact ones."""

import numpy as np
from arviz_stats.base import array_stats
from scipy.special import ndtri

from conjucheck.base.arrays import Floats, Indices, blocks
from conjucheck.base.labels import Labels
from conjucheck.base.rounding import Rounding
from conjucheck.checks.hypotheses.battery import Battery
from conjucheck.checks.verdict.assessment import Workings
from conjucheck.core.draws import Draws
from conjucheck.core.findings import Finding, Kind, Unit
from conjucheck.core.posterior import Marginals, Posterior, discrete_columns
from conjucheck.results.records import Diagnostics, Row

# ArviZ needs four draws in each half of a chain.
_FEWEST_DRAWS = 8

STATISTICS = ("mean", "variance", "eti_low", "eti_high", "hdi_low", "hdi_high")

# The sd of Chernoff's distribution: of where a two-sided Brownian motion plus t**2 is least.
_CHERNOFF_SD = 0.5134


def diagnose(draws: Draws) -> Diagnostics:
    """Return the figures of ``az.rhat`` and ``az.ess``, but NaN for a variable that never moves.

    ArviZ ranks each variable three times, which is most of its cost. Here the ranks are made once
    for each block of variables, and so is R-hat, which ArviZ would take one variable at a time.
    """
    chains, length, count = draws.values.shape
    r_hat, ess = np.full((2, count), np.nan)
    half = length // 2
    if length >= _FEWEST_DRAWS:
        size = 2 * chains * half
        # Normal scores of the ranks 1, 1.5, 2, ..., with Blom's offset.
        table = ndtri((np.arange(2, 2 * size + 1) / 2 - 3 / 8) / (size + 1 / 4))
        low, high = draws.values.min(axis=(0, 1)), draws.values.max(axis=(0, 1))
        usable = np.flatnonzero(np.isfinite(low) & np.isfinite(high) & (low < high))
        for part in blocks(len(usable), size):
            columns = usable[part]
            with np.errstate(divide="ignore", invalid="ignore"):
                scores = _split(draws.values, columns)
                medians = _to_rank_scores(scores, table)
                ess[columns] = array_stats.ess(scores, method="identity")
                if chains > 1:
                    bulk = _r_hat(scores)
                    scores = _split(draws.values, columns)
                    scores -= medians[:, None, None]
                    _to_rank_scores(np.abs(scores, out=scores), table)
                    r_hat[columns] = np.fmax(bulk, _r_hat(scores))
            del scores  # long chains leave no room for two blocks
    return Diagnostics(
        tuple(r_hat.tolist()), tuple(ess.tolist()), draws.divergences, draws.gradients
    )


def _r_hat(block: Floats) -> Floats:
    draws = block.shape[2]
    between = draws * block.mean(axis=2).var(axis=1, ddof=1)
    within = block.var(axis=2, ddof=1).mean(axis=1)
    return np.sqrt((between / within + draws - 1) / draws)


def _split(values: Floats, columns: Indices) -> Floats:
    """Return a copy of some variables, as (variable, half of a chain, draw)."""
    block = np.moveaxis(values[:, :, columns], 2, 0)
    half = values.shape[1] // 2
    return np.ascontiguousarray(np.concatenate([block[:, :, :half], block[:, :, -half:]], axis=1))


def _to_rank_scores(block: Floats, table: Floats) -> Floats:
    """Overwrite each variable's draws with the scores of their ranks, and return its median."""
    medians = []
    for row in block.reshape(len(block), -1):
        order = row.argsort()
        row.sort()
        medians.append((row[len(row) // 2 - 1] + row[len(row) // 2]) / 2)  # halves come in pairs
        starts = np.flatnonzero(np.concatenate([[True], row[1:] != row[:-1], [True]]))
        scores = table[starts[:-1] + starts[1:] - 1]
        row[order] = scores if len(scores) == len(row) else np.repeat(scores, np.diff(starts))
    return np.array(medians)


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
    dist = posterior.marginals
    discrete = discrete_columns(posterior.variables)
    exact = np.vstack([dist.mean, dist.variance, dist.eti(ci_prob).T, dist.hdi(ci_prob).T])
    mcse, error = np.full((2, *exact.shape), np.nan)
    if workings:
        with np.errstate(all="ignore"):
            mcse[0] = workings.margins.mean_error * np.sqrt(dist.variance)
            mcse[1] = workings.margins.variance_error * dist.variance
            error[:2] = (sampled[:2] - exact[:2]) / mcse[:2]
            mcse[2:], error[2:] = _interval_errors(
                sampled[2:], exact[2:], values, dist, workings.battery, ci_prob
            )
        # A discrete variable's interval jumps from one value to the next, and has no MCSE.
        mcse[2:, discrete] = error[2:, discrete] = np.nan
    return _rows(posterior.labels, exact, sampled, mcse, error)


def tabulate_alone(sampled: Floats, labels: Labels, statistics: Floats | None) -> tuple[Row, ...]:
    """Return rows with no exact figure. `statistics` are the errors of the means and variances."""
    unknown, error = np.full((2, *sampled.shape), np.nan)
    if statistics is not None:
        error[:2] = statistics
    return _rows(labels, unknown, sampled, unknown, error)


def _rows(labels: Labels, *columns: Floats) -> tuple[Row, ...]:
    figures = np.stack(columns, axis=2).transpose(1, 0, 2).tolist()
    return tuple(
        Row(label, statistic, *numbers)
        for label, block in zip(labels, figures, strict=True)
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
    if right.all():
        return ()
    row, variable = np.argwhere(~right)[0]
    text = (
        f"{labels[variable]}: ArviZ gives {sampled[row, variable]:.8g} for {STATISTICS[row]}, "
        f"but the draws give {(low + high)[row, variable] / 2:.8g}"
    )
    count = int((~right).sum())
    return (Finding(Kind.WRONG_SUMMARY, labels[variable], 0.0, text, count, Unit.COUNT),)


def _interval_errors(
    sampled: Floats, exact: Floats, values: Floats, dist: Marginals, battery: Battery, prob: float
) -> tuple[Floats, Floats]:
    """Return the MCSE, and the error in MCSE, of the rows ETI low, ETI high, HDI low, HDI high.

    The errors are measured in exact probability, where skew drops out.
    """
    tails = [tests.averages for tests in battery.tails[:2]]
    effective = np.stack([averages.size / averages.time for averages in tails] * 2)
    # A rounded or underflowed end is in error only by as much as its cell misses the exact one.
    rounding = Rounding.of(values)
    extremes = np.stack([values.min(axis=(0, 1)), values.max(axis=(0, 1))], axis=1)
    floor = rounding.underflow(np.abs(extremes))[:, 0]
    reach = np.maximum(rounding.step(sampled) / 2, floor)
    nearest = np.clip(exact, sampled - reach, sampled + reach)
    at_exact, at_nearest = np.split(dist.cdf(np.vstack([exact, nearest])), 2)
    shift = 1e-3 * (exact[3] - exact[2])
    near_hdi = [exact[2] + shift, exact[3] - shift, exact[2:].mean(axis=0)]
    logs = dist.log_density(np.vstack([exact, *near_hdi]))
    mass = at_exact.copy()
    mass[:2] = [[(1 - prob) / 2], [(1 + prob) / 2]]
    # An end at the edge of the support is the most extreme draw, about 1 / n from it.
    variance = mass * (1 - mass) / effective + effective**-2
    variance[2:] += _position_variance(logs[2:], shift, mass[2:], effective.min(axis=0))
    error = np.where(nearest == exact, 0, at_nearest - at_exact) / np.sqrt(variance)
    local = np.sqrt(variance) * np.exp(-logs[:4])
    mcse = np.where(np.abs(error) > 0.01, np.abs((nearest - exact) / error), local)
    return mcse, error


def _position_variance(logs: Floats, shift: Floats, mass: Floats, effective: Floats) -> Floats:
    """Return the variance of where the shortest interval starts, which shrinks as n ** -(2 / 3).

    `logs` holds the log density at its two ends, at `shift` inside each, and in its middle. The
    variance is NaN where the shortest interval is not unique, or is no highest-density region.
    """
    at_ends, inside, (middle,) = np.split(logs, [2, 4])
    density = np.exp(at_ends)
    curvature = ((inside - at_ends) / shift / density**2).sum(axis=0) / 2
    noise = np.sqrt((density**-2).sum(axis=0) / effective)
    outside = mass[0] + 1 - mass[1]
    variance = np.fmin((_CHERNOFF_SD * (noise / curvature) ** (2 / 3)) ** 2, outside**2 / 8)
    at_edge = (mass[0] < 1e-9) | (mass[1] > 1 - 1e-9) | ~np.isfinite(at_ends).all(axis=0)
    single_peak = middle > at_ends.min(axis=0) + 1e-9
    # An interval stays at an edge only if the density there is clearly above that at its other end.
    held = np.where(np.abs(at_ends[0] - at_ends[1]) < 0.5, outside**2 / 8, 0)
    return np.where(single_peak, np.where(at_edge, held, variance), np.nan)
