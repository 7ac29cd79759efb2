"""A variable whose posterior is a distribution with a name."""

from typing import NamedTuple

from conjucheck.analytic import Gamma
from conjucheck.base.arrays import Floats
from conjucheck.core.posterior import Distribution, Posterior
from conjucheck.core.variables import Variable
from conjucheck.families.dirichlet.posterior import DirichletPosterior, DirichletRows
from conjucheck.families.univariate import Univariate

_MOST_SPELT = 6
_TITLES = {
    "dirichlet": "Dirichlet({})",
    "beta": "Beta({}, {})",
    "gamma": "Gamma(shape {}, rate {})",
    "inverse gamma": "InverseGamma(shape {}, scale {})",
    "normal": "Normal(mean {}, sd {})",
}


class Named(NamedTuple):
    """`parameters` has a row for each simplex of a Dirichlet, and otherwise for each entry."""

    kind: str
    variable: Variable
    parameters: Floats

    def posterior(self) -> Posterior:
        """Return the distribution as the checks take it."""
        if self.kind != "dirichlet":
            return Univariate(self.variable, _marginals(self.kind, *self.parameters.T))
        if len(self.variable.shape) == 1:
            return DirichletPosterior(self.parameters[0], self.variable.labels, self.variable)
        return DirichletRows(self.parameters, self.variable)

    def sentence(self) -> str:
        """Return a statement such as "theta is Dirichlet(195, 245, 72, 51)"."""
        name = self.variable.name
        count = len(self.parameters)
        first = self._title(self.parameters[0])
        if count == 1:
            return f"{name} is {first}"
        if self.kind == "dirichlet":
            return f"The {count:,} rows of {name} are independent, and the first is {first}"
        if count > 3:
            return f"The {count:,} entries of {name} are independent, and the first is {first}"
        pairs = zip(self.variable.labels, self.parameters, strict=True)
        return ", and ".join(f"{label} is {self._title(row)}" for label, row in pairs)

    def _title(self, row: Floats) -> str:
        numbers = [f"{value:.9g}" for value in row[:_MOST_SPELT]]
        if self.kind == "dirichlet":
            numbers = [", ".join(numbers + ["..."] * (len(row) > _MOST_SPELT))]
        return _TITLES[self.kind].format(*numbers)


def _marginals(kind: str, first: Floats, second: Floats) -> Distribution:
    from scipy import stats

    from conjucheck.families.distributions.marginals import BetaMarginals, SciPyMarginals

    if kind == "beta":
        return BetaMarginals(first, second)
    if kind == "gamma":
        return Gamma(first, second)
    family = {"inverse gamma": stats.invgamma, "normal": stats.norm}[kind]
    return SciPyMarginals(family(first, scale=second), discrete=False)
