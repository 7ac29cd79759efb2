"""A mapping from names to distributions, as a posterior."""

import copyreg
from collections.abc import Mapping
from itertools import combinations
from typing import Any

import numpy as np
from scipy import stats

from conjucheck.analytic import Beta, Dirichlet, Gamma
from conjucheck.base.errors import InputError
from conjucheck.base.labels import numbered
from conjucheck.base.limits import MAX_SAMPLED_CATEGORIES
from conjucheck.core.posterior import Posterior
from conjucheck.core.supports import DISCRETE, POSITIVE, REAL, Between, Support, interval
from conjucheck.core.variables import Variable
from conjucheck.families.dirichlet.posterior import DirichletPosterior
from conjucheck.families.distributions.elliptical import Elliptical
from conjucheck.families.distributions.marginals import BetaMarginals, SciPyMarginals
from conjucheck.families.product import Product
from conjucheck.families.univariate import Univariate
from conjucheck.inputs.arguments import real_array
from conjucheck.inputs.indexes import as_pandas, is_indexed

# SciPy exports no classes for its frozen multivariate distributions.
NORMAL, STUDENT = type(stats.multivariate_normal()), type(stats.multivariate_t())
DIRICHLET = type(stats.dirichlet([1, 1]))
# SciPy's own `__new__` turns any pickled or copied Normal into the standard one, without a word.
copyreg.pickle(stats.Normal, lambda dist: (object.__new__, (type(dist),), dist.__getstate__()))


class Independent(Product):
    """A posterior whose variables, and the entries of each, are known to be independent.

    Parameters
    ----------
    distributions : mapping
        From each variable's name to a distribution, of the kinds that `conjucheck.check` takes.

    Examples
    --------
    >>> Independent({"mu": stats.norm([0, 1], 2), "sigma": stats.gamma(3)}).labels
    ('mu[1]', 'mu[2]', 'sigma')
    """

    def __init__(self, distributions: Mapping[str, object]) -> None:
        super().__init__(parts_of(distributions, independent=True))


def parts_of(distributions: Mapping[str, object], independent: bool) -> list[Posterior]:
    """Return a posterior for each variable; `independent` is about the entries of a vector."""
    if not distributions or not all(isinstance(name, str) and name for name in distributions):
        raise InputError(
            f"The variables are named {list(distributions)!r:.60}. Give one or more, as "
            "{'name': scipy.stats distribution}."
        )
    return [_part(name, dist, independent) for name, dist in distributions.items()]


def _part(name: str, dist: Any, independent: bool) -> Posterior:
    if isinstance(dist, DIRICHLET | Dirichlet):
        own = dist if isinstance(dist, Dirichlet) else Dirichlet(dist.alpha)
        variable = Variable(name, {f"{name}_dim_0": own.labels}, simplex=True)
        return DirichletPosterior(own.alpha, variable.labels, variable)
    if isinstance(dist, NORMAL):
        return Elliptical(_variable(name, dist.mean.shape), dist.mean, dist.cov, np.inf)
    if isinstance(dist, STUDENT):
        df = float(real_array(dist.df, f"The df of {name!r}"))
        return Elliptical(_variable(name, dist.loc.shape), dist.loc, dist.shape, df)
    if isinstance(dist, Beta):
        flat = BetaMarginals(np.ravel(dist.a), np.ravel(dist.b))
        return Univariate(_variable(name, np.shape(dist.a), Between(0.0, 1.0)), flat, independent)
    if isinstance(dist, Gamma):
        return Univariate(_variable(name, dist.shape.shape, POSITIVE), dist, independent)
    return _scipy_part(name, dist, independent)


def _scipy_part(name: str, dist: Any, independent: bool) -> Univariate:
    kinds = {kind.__name__ for kind in type(getattr(dist, "dist", dist)).__mro__}
    discrete = bool(kinds & {"rv_discrete", "DiscreteDistribution"})
    if isinstance(dist, stats.rv_discrete) and not dist.numargs:  # made from a list of values
        dist = dist()
    if isinstance(dist, stats.rv_continuous | stats.rv_discrete) or not (
        discrete or kinds & {"rv_continuous", "ContinuousDistribution", "Mixture"}
    ):
        raise InputError(
            f"The exact answer for {name!r} is a {type(dist).__name__}. Give a SciPy distribution "
            "with its parameters, such as scipy.stats.norm(1.2, 0.3). The multivariate ones that "
            "can be judged are multivariate_normal, multivariate_t and dirichlet."
        )
    parameters = [*getattr(dist, "args", ()), *getattr(dist, "kwds", {}).values()]
    _require_plain(name, parameters)
    try:
        low, high = np.broadcast_arrays(*dist.support())
        variable = _variable(name, low.shape, DISCRETE if discrete else interval(low, high))
    except (TypeError, ValueError) as error:
        raise InputError(f"The parameters of {name!r} are not usable: {error}") from error
    marginals = SciPyMarginals(dist, discrete)
    # Some parameters may be infinite, such as a bound of truncnorm.
    has_infinity = any(np.isinf(np.asarray(each, dtype=float)).any() for each in parameters)
    is_lost = has_infinity and not np.isfinite(marginals.mean).all()
    if is_lost or np.isnan(marginals.support).any() or np.any(marginals.variance == 0):
        raise InputError(
            f"The distribution of {name!r} has a parameter out of range, or no spread. Give "
            "valid parameters, and leave constants out."
        )
    if not discrete and _is_circular(marginals):
        raise InputError(
            f"The distribution of {name!r} is on a circle, where means and intervals depend on "
            "where the circle is cut. Wrap the draws into the range from loc - pi to loc + pi, "
            "and give a distribution on that range, such as scipy.stats.vonmises_line(kappa, loc)."
        )
    return Univariate(variable, marginals, independent)


def _require_plain(name: str, parameters: list[Any]) -> None:
    """Refuse what SciPy would take for other numbers, or pair by position against its labels."""
    for parameter in parameters:
        real_array(parameter, f"A parameter of {name!r}")
    axes = [each.axes for each in map(as_pandas, parameters) if is_indexed(each)]
    for first, second in combinations(axes, 2):
        # Broadcasting pairs the last axes.
        if not all(
            one.equals(other) for one, other in zip(first[::-1], second[::-1], strict=False)
        ):
            raise InputError(
                f"The parameters of {name!r} have different indexes, and SciPy pairs them by "
                "position. Put them in the same order, or give arrays."
            )


def _is_circular(marginals: SciPyMarginals) -> bool:
    """Tell whether the CDF goes on rising past 1, as it does with every turn of a circle."""
    if np.isfinite(marginals.support[1]).all():
        return False
    return bool(np.any(marginals.cdf(np.abs(marginals.mean) * 2 + 1e3) > 1.5))


def _variable(name: str, shape: tuple[int, ...], support: Support = REAL) -> Variable:
    if not 0 < np.prod(shape) <= MAX_SAMPLED_CATEGORIES:
        raise InputError(
            f"{name!r} has the shape {shape}. Give 1 to {MAX_SAMPLED_CATEGORIES:,} entries."
        )
    coords = {f"{name}_dim_{axis}": numbered(size) for axis, size in enumerate(shape)}
    return Variable(name, coords, support=support)
