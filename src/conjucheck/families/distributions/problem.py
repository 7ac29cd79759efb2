"""A problem that is nothing but the exact distribution of each variable."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from typing import Self

import numpy as np

from conjucheck.base.arrays import Floats, Points
from conjucheck.base.documents import Document
from conjucheck.base.errors import InputError, UnsupportedError
from conjucheck.core.abilities import Overview, Setting
from conjucheck.core.problem import Problem
from conjucheck.core.transform import Transform
from conjucheck.core.variables import join
from conjucheck.families.distributions import storage
from conjucheck.families.distributions.elliptical import Elliptical
from conjucheck.families.distributions.posterior import parts_of
from conjucheck.families.family import Unconstrained
from conjucheck.families.product import Product

_NO_VIEW = "This Distributions problem has no unconstrained view."
_MOST_STATED = 8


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

    def _compared_by(self) -> object:
        return [(name, storage.identity(dist)) for name, dist in self.items()]

    @classmethod
    def from_arguments(cls, arguments: Document) -> Self:
        """Rebuild the problem."""
        entries = arguments["variables"]
        for name, times in Counter(each["variable"] for each in entries).items():
            if times > 1:
                raise InputError(f"The variable {name!r} is repeated. Give each variable once.")
        return cls({each["variable"]: storage.restored(each) for each in entries})

    def setting(self) -> Setting:
        """Name the variables. There is no prior, and there are no data."""
        laws = (
            f"{name} ~ {storage.in_words(dist)}"
            for name, dist in islice(self.items(), _MOST_STATED)
        )
        more = f"; and {len(self) - _MOST_STATED:,} more" if len(self) > _MOST_STATED else ""
        title = f"The distribution of {self.overview().title}"
        return Setting(title, "posterior that you gave", "; ".join(laws) + more)

    def overview(self) -> Overview:
        """Name the variables."""
        return Overview(", ".join(self) if len(self) <= 4 else f"{len(self):,} variables")

    @cached_property
    def _transform(self) -> Transform:
        if any(variable.discrete for variable in self.posterior.variables):
            raise UnsupportedError(f"{_NO_VIEW} Its variables would all have to be continuous.")
        if any(isinstance(part, Elliptical) and part.is_singular for part in self.posterior.parts):
            raise UnsupportedError(f"{_NO_VIEW} Its covariances would all have to be of full rank.")
        return Transform(self.posterior.variables)

    @cached_property
    def _independent(self) -> Product:
        return Product(parts_of(self._dists, independent=True))

    @np.errstate(over="ignore")
    def _at(self, x: Floats) -> Floats:
        columns = join(self.constrain(x), self.posterior.variables)
        return np.asarray(self._independent.log_density(columns)) + self._transform.log_jacobian(x)

    def _log_density(self, parts: Sequence[Points]) -> Points:
        return self._at(np.asarray(self._transform.join(parts), dtype=float))

    def _gradient(self, parts: Sequence[Points]) -> Sequence[Points]:
        """Take central differences, as SciPy gives no gradient."""
        x = np.asarray(self._transform.join(parts), dtype=float)[..., None, :]
        moves = np.diag(self._steps)
        return self._transform.split(
            (self._at(x + moves) - self._at(x - moves)) / (2 * self._steps)
        )

    @cached_property
    def _steps(self) -> Floats:
        # The cube root of the precision balances the two errors of a central difference.
        draws = self.unconstrained_draws(200, np.random.default_rng(0))
        return 1e-5 * np.diff(np.quantile(draws, [0.25, 0.75], axis=0), axis=0)[0]
