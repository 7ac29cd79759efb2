"""How a user hands over a NumPyro model or a plain function. Nothing here loads their libraries."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from numpy.typing import ArrayLike


class NumPyroModel:
    """A NumPyro model with its arguments. It is solved and sampled in double precision.

    Parameters
    ----------
    function : callable
        The model.
    *args, **kwargs
        What ``MCMC.run`` would be given for it, the observations included.

    Examples
    --------
    >>> import conjucheck as cc
    >>> import numpyro
    >>> from numpyro import distributions as dist
    >>> def coin(heads):
    ...     p = numpyro.sample("p", dist.Beta(2, 2))
    ...     numpyro.sample("heads", dist.Binomial(10, p), obs=heads)
    >>> cc.solve(NumPyroModel(coin, 7)).method.split(". ")[0]
    'p is Beta(9, 5)'
    """

    def __init__(self, function: Callable[..., object], /, *args: Any, **kwargs: Any) -> None:
        self.function = function
        self.args = args
        self.kwargs = kwargs


@dataclass(frozen=True, eq=False)
class DensityModel:
    """A log density as a plain function of one vector, whose name is ``x``.

    Parameters
    ----------
    log_density : callable
        Returns the log posterior up to a constant, or minus infinity outside the support.
    start : array_like
        A vector at which it is finite.
    gradient : callable, optional
        Returns its gradient. Without one, all but four parameters must be jointly normal.
        A function that is written in JAX needs none.

    Examples
    --------
    >>> import conjucheck as cc
    >>> from math import inf, log
    >>> model = DensityModel(lambda x: 2 * log(x[0]) - x[0] if x[0] > 0 else -inf, [1.0])
    >>> cc.solve(model).posterior.marginals.mean.round(6)
    array([3.])
    """

    log_density: Callable[[Any], Any]
    start: ArrayLike
    gradient: Callable[[Any], Any] | None = None
