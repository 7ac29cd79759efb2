"""A model of Bambi's, with the intercepts that Bambi reports.

Its PyMC model has the intercepts of centred predictors, and Bambi moves them after sampling.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from conjucheck.base.arrays import Floats, Indices, slices
from conjucheck.base.errors import UnsupportedError
from conjucheck.core.density import Density, Simulator, Wrapped
from conjucheck.frontends.pymc.model import PyMCDensity
from conjucheck.frontends.pymc.starts import copied


def bambi_density(bambi_model: Any) -> Density:
    """Return the density. An intercept that cannot be moved is named as the centred one."""
    if not bambi_model.built:
        bambi_model.build()
    model = copied(bambi_model.backend.model)
    centred = list(_centred(bambi_model))
    for intercept, slopes, means in centred:
        _add_reported(model, intercept, slopes, means)
    density: Density = PyMCDensity(model)
    for intercept, slopes, means in centred:
        terms = [model[name] for name in (f"{intercept}_centred", *slopes)]
        is_plain = all(
            each in model.free_RVs and not model.rvs_to_transforms[each] for each in terms
        )
        if is_plain and not terms[0].ndim:
            density = _Uncentred(density, intercept, slopes, means)
    return density


def _centred(bambi_model: Any) -> Iterator[tuple[str, list[str], Floats]]:
    """Yield each such intercept, the terms beside it, and the means of their predictors."""
    for built in bambi_model.backend.distributional_components.values():
        component = built.component
        if component.intercept_term and component.common_terms and bambi_model.center_predictors:
            terms = component.intercept_term, *component.common_terms.values()
            intercept, *slopes = (term.alias or term.name for term in terms)
            yield intercept, slopes, built.design_matrix_without_intercept.mean(axis=0)


def _add_reported(model: pm.Model, intercept: str, slopes: list[str], means: Floats) -> None:
    """Give the intercept's name to the one that Bambi would report, so that draws have it."""
    centred = model.named_vars.pop(intercept)
    centred.name = model.rvs_to_values[centred].name = f"{intercept}_centred"
    model.add_named_variable(centred, model.named_vars_to_dims.pop(intercept, None))
    if not centred.ndim:
        coefficients = pt.concatenate([model[name].ravel() for name in slopes])
        pm.Deterministic(intercept, centred - coefficients @ means, model=model)


class _Uncentred(Wrapped):
    """One coordinate is moved by a sum of others, which changes no volume."""

    def __init__(self, source: Any, intercept: str, slopes: list[str], means: Floats) -> None:
        super().__init__(source)
        self.model = source.model
        self._means = means
        names = [each.name for each in source.variables]
        numbers = [names.index(name) for name in (f"{intercept}_centred", *slopes)]
        coordinates, columns = (
            slices(source.sizes),
            slices([each.size for each in source.variables]),
        )
        self._coordinates = np.r_[*(coordinates[number] for number in numbers)]
        self._columns = np.r_[*(columns[number] for number in numbers)]
        self.variables = tuple(
            replace(each, name=intercept) if number == numbers[0] else each
            for number, each in enumerate(source.variables)
        )
        self.derived = tuple(name for name in source.derived if name != intercept)
        self.start = self._moved(source.start[None], self._coordinates, -1)[0]

    def _moved(self, points: Floats, places: Indices, sign: int) -> Floats:
        moved = points.copy()
        moved[:, places[0]] += sign * points[:, places[1:]] @ self._means
        return moved

    def log_density(self, x: Floats) -> Floats:
        return self.source.log_density(self._moved(x, self._coordinates, 1))

    def with_gradient(self, x: Floats) -> tuple[Floats, Floats]:
        own = self._coordinates
        logs, gradients = self.source.with_gradient(self._moved(x, own, 1))
        gradients[:, own[1:]] += gradients[:, own[:1]] * self._means
        return logs, gradients

    def constrain(self, x: Floats) -> Floats:
        columns = self.source.constrain(self._moved(x, self._coordinates, 1))
        columns[:, self._columns[0]] = x[:, self._coordinates[0]]
        return columns

    def unconstrain(self, columns: Floats) -> Floats:
        x = self.source.unconstrain(self._moved(columns, self._columns, 1))
        x[:, self._coordinates[0]] = columns[:, self._columns[0]]
        return x

    def simulator(self) -> Simulator:
        raise UnsupportedError(
            "Bambi moves the intercept after sampling. To calibrate the model that it samples, "
            "give its backend.model."
        )

    def derive(self, x: Floats, names: tuple[str, ...]) -> Mapping[str, Floats]:
        return self.source.derive(self._moved(x, self._coordinates, 1), names)

    def prior_points(self, size: int, rng: np.random.Generator) -> Floats:
        return self._moved(self.source.prior_points(size, rng), self._coordinates, -1)
