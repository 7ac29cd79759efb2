"""Whole variables that are conjugate, and independent of all the others."""

from typing import NamedTuple

import numpy as np

from conjucheck.base.arrays import Floats, blocks
from conjucheck.base.errors import ImproperError, listing
from conjucheck.families.solved.named import Named
from conjucheck.solving.conjugate import Conjugate, forms_for
from conjucheck.solving.probes import Probes
from conjucheck.solving.section import Section

_EPSILON = float(np.finfo(float).eps)
# Each share in turn is multiplied by the exponential of this.
_SHRINK = -8.0


class ClosedForm(NamedTuple):
    """The variable with this number, its distribution, and the error of its mean, in sd."""

    number: int
    named: Named
    error: float


@np.errstate(all="ignore")
def closed_form(
    whole: Section, number: int, probes: Probes, rng: np.random.Generator
) -> ClosedForm | None:
    """Return the variable's distribution, if it has a name and involves no other variable."""
    chart = whole.chart
    typical = probes.typical
    variable = chart.variables[number]
    borrowed = (each.needs for other, each in chart.tangles.items() if other != number)
    if any(number in chart.owners[needs] for needs in borrowed):  # it bounds another variable
        return None
    if variable.simplex:
        return _dirichlet(whole, number, typical, rng)
    own, columns = chart.coordinates[number], chart.columns[number]
    is_usual = np.all(
        np.isin(chart.low[columns], [0, -np.inf]) & np.isin(chart.high[columns], [1, np.inf])
    )
    is_usual &= not np.any(np.isinf(chart.low[columns]) & np.isfinite(chart.high[columns]))
    if not (is_usual and chart.density.has_gradient and _stands_alone(whole, own, typical)):
        return None
    others = np.setdiff1d(np.arange(chart.dim), own)
    for form in forms_for(whole, own):
        given = Conjugate(whole, others, form)
        if not given.misfits(probes, rng).any():
            fitted = given.parameters(typical[:1, given.outer])[0]
            errors = 100 * _EPSILON * np.abs(fitted) + 1e-7 * _EPSILON * np.abs(fitted[:, ::-1])
            fitted = _snapped(fitted, errors + 10 * _EPSILON * (form.bounds > 0))
            positive = fitted[:, 1:] if form.name == "normal" else fitted
            _require_proper(np.all(positive > 0, axis=1), variable.labels)
            details = form.details(fitted)
            centres, widths = form.law(details).location
            error = 100 * _EPSILON * np.max((1 + np.abs(centres)) / widths, initial=1)
            return ClosedForm(number, Named(form.name, variable, details), float(error))
    return None


def _stands_alone(whole: Section, own: np.ndarray, typical: Floats) -> bool:
    points = typical.copy()
    points[:, own] = typical[0, own]
    gradients = whole.gradient(points)[:, own]
    return np.allclose(gradients, gradients[0], rtol=1e-12, atol=0)


def _snapped(parameters: Floats, errors: Floats) -> Floats:
    """Round parameters that are round but for their errors: a shape of 1 differs from any other."""
    rounded = parameters.round(4) + 0.0
    return np.where(np.abs(rounded - parameters) <= errors, rounded, parameters)


def _require_proper(is_proper: np.ndarray, labels: tuple[str, ...]) -> None:
    if not is_proper.all():
        names = listing(
            label for label, is_own in zip(labels, is_proper, strict=True) if not is_own
        )
        raise ImproperError(
            f"The posterior is improper: the density of {names} has no finite integral. Give a "
            "proper prior."
        )


def _dirichlet(
    whole: Section, number: int, typical: Floats, rng: np.random.Generator
) -> ClosedForm | None:
    """Find the shapes from how the log density changes as each share shrinks, and test them."""
    chart = whole.chart
    variable = chart.variables[number]
    own, columns = chart.coordinates[number], chart.columns[number]
    count = variable.shape[-1]
    values = chart.constrain(typical)

    def heights(log_shares: Floats, point: int = 0) -> Floats:
        wanted = np.tile(values[point], (len(log_shares), 1))
        wanted[:, columns] = np.exp(log_shares)
        return whole.part(own, typical[point]).log_density(chart.unconstrain(wanted)[:, own])

    def normalised(logs: Floats) -> Floats:
        rows = logs.reshape(len(logs), -1, count)
        return (rows - np.log(np.exp(rows).sum(axis=2, keepdims=True))).reshape(logs.shape)

    # A Dirichlet's log density is linear in the logs of the shares, whatever the others are.
    trials = normalised(
        np.array([[0.0], [1], [1], [4], [4]]) * rng.standard_normal((5, variable.size))
    )
    seen = np.array([heights(trials, point) for point in range(len(typical))])
    rises = seen[:, 1:] - seen[:, :1]
    rounding = 50 * _EPSILON * (np.abs(seen).max() + variable.size)
    if not np.all(np.abs(rises - rises[0]) < rounding):
        return None
    changes = np.empty(variable.size)
    for rows in blocks(variable.size, len(chart.labels)):
        shrunk = _SHRINK * (np.arange(variable.size)[rows, None] == np.arange(variable.size))
        changes[rows] = heights(normalised(shrunk)) - seen[0, 0]
    by_row = changes.reshape(-1, count)
    log_total = np.log1p(np.expm1(_SHRINK) / count)
    totals = by_row.sum(axis=1, keepdims=True) / (_SHRINK - count * log_total)
    alpha = (by_row + totals * log_total) / _SHRINK
    # A transform may work out a small share as 1 minus the others, which costs it digits.
    errors = rounding / 40 + 40 * _EPSILON * alpha.max() + 1e-13 * count * np.abs(alpha)
    alpha = _snapped(alpha, 5 * errors)
    moves = trials[1:] - trials[0]
    allowed = rounding + np.abs(moves) @ (errors + 1e-9 * np.abs(alpha)).ravel()
    if not np.all(np.abs(rises[0] - moves @ alpha.ravel()) < allowed):
        return None
    _require_proper(alpha.ravel() > 0, variable.labels)
    return ClosedForm(
        number, Named("dirichlet", variable, alpha), float(np.max(errors / np.sqrt(alpha)))
    )
