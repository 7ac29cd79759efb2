"""Coordinates whose gradient is that of a beta, gamma, inverse gamma or normal distribution.

Each such gradient is a sum of two known functions, so two gradients give the parameters.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from conjucheck.analytic.lattice.laws import Law, LogGamma, LogInverseGamma, LogitBeta, Normal
from conjucheck.base.arrays import Floats, Indices
from conjucheck.solving.given import Conditionals, Given, Separate
from conjucheck.solving.probes import Probes, far_moves
from conjucheck.solving.section import Section
from conjucheck.solving.structure import ROUNDING

_STARTS = 8


class Form(NamedTuple):
    """A law whose gradient is ``first * terms[0] + second * terms[1]``, for so many bounds.

    At each of the two `points`, one term outweighs the other, so neither parameter loses digits.
    """

    name: str
    law: type[Law]
    bounds: int
    terms: Callable[[Floats], tuple[Floats, Floats]]
    points: tuple[float, float]

    def fit(self, gradients: Floats) -> Floats:
        """Return both parameters on a last axis, from the gradients at the two points."""
        inverse = np.linalg.inv(np.transpose(self.terms(np.array(self.points))))
        return np.tensordot(gradients, inverse, (0, 1))

    def details(self, parameters: Floats) -> Floats:
        """Return the parameters as the law takes them."""
        if self.law is not Normal:
            return parameters
        pull, precision = np.moveaxis(parameters, -1, 0)
        return np.stack([pull / precision, precision**-0.5], axis=-1)


def _beta_terms(u: Floats) -> tuple[Floats, Floats]:
    return expit(-u), -expit(u)


def _gamma_terms(u: Floats) -> tuple[Floats, Floats]:
    return np.ones_like(u), -np.exp(u)


def _inverse_gamma_terms(u: Floats) -> tuple[Floats, Floats]:
    return -np.ones_like(u), np.exp(-u)


def _normal_terms(u: Floats) -> tuple[Floats, Floats]:
    return np.ones_like(u), -u


FORMS = (
    Form("beta", LogitBeta, 2, _beta_terms, (-20.0, 3.0)),
    Form("gamma", LogGamma, 1, _gamma_terms, (-30.0, 20.0)),
    Form("inverse gamma", LogInverseGamma, 1, _inverse_gamma_terms, (30.0, -20.0)),
    Form("normal", Normal, 0, _normal_terms, (0.0, 2.0**16)),
)


class Conjugate(Given):
    """Independent inner coordinates that all have one form."""

    evaluations = 4

    def __init__(self, section: Section, outer: Indices, form: Form) -> None:
        super().__init__(section, outer)
        self.form = form
        self.law = form.law
        self.words = f"are independent, with {form.name} distributions"
        self.words_for_one = f"has the {form.name} form"
        self.work = 20 * section.size

    def parameters(self, outer: Floats) -> Floats:
        """Return the form's parameters, in the shape (point, coordinate, 2)."""
        inner = np.array(self.form.points)[:, None, None]
        gradients = self.section.gradient(self.joined(outer, inner))[:, self.inner]
        return self.form.fit(gradients.reshape(2, len(outer), -1))

    def _at(self, outer: Floats) -> Conditionals:
        parameters = self.parameters(outer)
        details = self.form.details(parameters)
        laws = self.law(details)
        centres, widths = laws.location
        # Each integral is the density over the law's, at any point. Two of them must agree.
        signs = 1 - 2 * (np.arange(len(self.inner)) % 2)
        inner = np.stack([centres, centres + signs * np.minimum(widths, 1)])
        logs = self.section.log_density(self.joined(outer, np.nan_to_num(inner))).reshape(2, -1)
        first, second = logs - laws.log_density(inner).sum(axis=2)
        is_outside = np.isnan(parameters).all(axis=(1, 2)) & np.isneginf(logs[0])
        heights = np.where(is_outside, -np.inf, first)
        return Separate(self.law, details, heights, np.where(is_outside, 0, np.abs(first - second)))

    @np.errstate(all="ignore")
    def misfits(self, probes: Probes, rng: np.random.Generator) -> np.ndarray:
        """Mark the inner coordinates whose gradient is not of the form, near or far."""
        moves = far_moves(self.section, rng)
        others = np.vstack([moves, probes.typical, probes.starts[:_STARTS]])[:, self.inner]
        points = np.resize(probes.typical, (len(others), self.section.size))
        points[:, self.inner] = np.clip(others, -12, 12) if self.form.bounds else others
        parameters = self.parameters(points[:, self.outer])
        terms = np.stack(self.form.terms(points[:, self.inner]), axis=-1) * parameters
        gaps = np.abs(self.section.gradient(points)[:, self.inner] - terms.sum(axis=2))
        # A share near 1 has lost digits, and the model's gradient with it.
        allowed = ROUNDING * (np.abs(terms).sum(axis=2) + np.abs(parameters[..., 0]))
        return ~np.all(gaps <= allowed * (10 if self.form.bounds == 2 else 1), axis=0)


def forms_for(section: Section, inner: Indices) -> list[Form]:
    """Return the forms whose support all these coordinates have."""
    chart = section.chart
    columns = chart.column_of[section.coordinates[inner]]
    if np.any(columns < 0) or chart.is_discrete[section.coordinates[inner]].any():
        return []
    bounds = np.isfinite([chart.low[columns], chart.high[columns]]).sum(axis=0)
    return [form for form in FORMS if np.all(bounds == form.bounds)]
