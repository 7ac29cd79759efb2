"""A problem that is nothing but the exact distribution of each variable."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import expit, log_expit, log_softmax

from conjucheck.base.arrays import Floats, Points, points_of
from conjucheck.base.documents import Document
from conjucheck.base.errors import InputError, UnsupportedError
from conjucheck.core.abilities import Overview, exact_points
from conjucheck.core.problem import Problem
from conjucheck.core.variables import Variable, join, split
from conjucheck.families.distributions import storage
from conjucheck.families.distributions.elliptical import Elliptical
from conjucheck.families.distributions.posterior import parts_of
from conjucheck.families.product import Product
from conjucheck.families.unconstrained import Unconstrained
from conjucheck.families.univariate import Univariate

_NO_VIEW = "This Distributions problem has no unconstrained view."


class Distributions(Unconstrained, Mapping[str, object]):
    """What a mapping from names to distributions becomes, and what a sampler is then handed.

    How the variables depend on each other is not known, so it is not judged. Exact draws and the
    unconstrained view take them to be independent. That view runs through SciPy, so unlike other
    families' it takes NumPy arrays only.
    """

    posterior: Product
    __eq__, __hash__ = Problem.__eq__, Problem.__hash__  # Mapping has its own

    def __init__(self, distributions: Mapping[str, object]) -> None:
        self._dists = dict(distributions)
        self.posterior = Product(parts_of(self._dists, independent=False), independent=False)

    def __getitem__(self, name: str) -> object:
        return self._dists[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._dists)

    def __len__(self) -> int:
        return len(self._dists)

    def arguments(self) -> Mapping[str, object]:
        """Return each distribution's name and parameters."""
        return {
            "variables": [{"variable": name, **storage.stored(dist)} for name, dist in self.items()]
        }

    @classmethod
    def from_arguments(cls, arguments: Document) -> Self:
        """Rebuild the problem."""
        entries = arguments["variables"]
        for name, times in Counter(each["variable"] for each in entries).items():
            if times > 1:
                raise InputError(f"The variable {name!r} is repeated. Give each variable once.")
        return cls({each["variable"]: storage.restored(each) for each in entries})

    def overview(self) -> Overview:
        """Name the variables."""
        return Overview(", ".join(self) if len(self) <= 4 else f"{len(self):,} variables")

    @cached_property
    def _view(self) -> tuple[Product, list["_Transform"], Floats]:
        if any(variable.discrete for variable in self.posterior.variables):
            raise UnsupportedError(f"{_NO_VIEW} Its variables would all have to be continuous.")
        joint = Product(parts_of(self._dists, independent=True))
        if any(isinstance(part, Elliptical) and part.is_singular for part in joint.parts):
            raise UnsupportedError(f"{_NO_VIEW} Its covariances would all have to be of full rank.")
        transforms = [
            _Transform(
                part.variables[0],
                *(part.marginals.support if isinstance(part, Univariate) else (0, 1)),
            )
            for part in joint.parts
        ]
        return joint, transforms, np.cumsum([each.dim for each in transforms])

    @property
    def dim(self) -> int:
        """The number of unconstrained coordinates."""
        return int(self._view[2][-1])

    def _forward(self, x: Points) -> tuple[Floats, Floats]:
        _, transforms, ends = self._view
        _, points = points_of(np.asarray(x), (self.dim,), "unconstrained coordinates")
        pairs = zip(transforms, np.split(points, ends[:-1].tolist(), axis=-1), strict=True)
        columns, log_jacobians = zip(*(each.forward(own) for each, own in pairs), strict=True)
        return np.concatenate(columns, axis=-1), np.sum(log_jacobians, axis=0)

    def constrain(self, x: Points) -> dict[str, Points]:
        """Map (..., dim) points to an array for each variable."""
        return split(self._forward(x)[0], self.posterior.variables)

    def unconstrain(self, values: Mapping[str, Points]) -> Points:
        """Undo `constrain`."""
        parts = [each.backward(join(values, [each.variable])) for each in self._view[1]]
        return np.concatenate(parts, axis=-1)

    def log_density(self, x: Points) -> Points:
        """Return the log density of unconstrained points, Jacobian included."""
        columns, log_jacobian = self._forward(x)
        return np.asarray(self._view[0].log_density(columns)) + log_jacobian

    def gradient(self, x: Points) -> Points:
        """Return the gradient of `log_density`, by central differences: SciPy gives none."""
        _, points = points_of(np.asarray(x), (self.dim,), "unconstrained coordinates")
        moves = np.diag(self._steps)
        ahead, behind = (self.log_density(points[..., None, :] + sign * moves) for sign in (1, -1))
        return (ahead - behind) / (2 * self._steps)

    @cached_property
    def _steps(self) -> Floats:
        # The cube root of the precision balances the two errors of a central difference.
        draws = exact_points(self, 200, np.random.default_rng(0))
        return 1e-5 * np.diff(np.quantile(draws, [0.25, 0.75], axis=0), axis=0)[0]


class _Transform:
    """The usual map to a variable's support: a logit, a logarithm, log ratios, or none."""

    def __init__(self, variable: Variable, low: object, high: object) -> None:
        self.variable, self.dim = variable, variable.size - variable.simplex
        self._low, self._high = np.asarray(low, dtype=float), np.asarray(high, dtype=float)
        above, below = np.isfinite(self._low), np.isfinite(self._high)
        self._cases = [
            np.broadcast_to(case, variable.size) for case in (above & below, above, below)
        ]

    def forward(self, x: Floats) -> tuple[Floats, Floats]:
        if self.variable.simplex:
            logs = log_softmax(np.concatenate([x, np.zeros_like(x[..., :1])], axis=-1), axis=-1)
            return np.exp(logs), logs.sum(axis=-1)
        low, high = self._low, self._high
        with np.errstate(all="ignore"):
            values = low + (high - low) * expit(x), low + np.exp(x), high - np.exp(x)
            slopes = np.log(high - low) + log_expit(x) + log_expit(-x), x, x
        return np.select(self._cases, values, x), np.select(self._cases, slopes, 0).sum(axis=-1)

    def backward(self, values: Floats) -> Floats:
        with np.errstate(all="ignore"):
            above, below = np.log(values - self._low), np.log(self._high - values)
            if self.variable.simplex:
                return above[..., :-1] - above[..., -1:]
            return np.select(self._cases, [above - below, above, below], values)
