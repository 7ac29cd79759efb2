"""A series of Poisson counts whose rate changes once."""

from collections.abc import Iterator, Mapping
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np

from conjucheck.analytic import Gamma
from conjucheck.analytic.conjugate.change_point import ChangePointPosterior
from conjucheck.analytic.distributions.joined import Joined
from conjucheck.analytic.distributions.listed import Listed
from conjucheck.base.arrays import Floats
from conjucheck.base.errors import InputError
from conjucheck.base.limits import MAX_PERIODS, MAX_TOTAL, MIN_PRIOR
from conjucheck.core import faults
from conjucheck.core.abilities import CLOSED_FORM, Overview, Setting, StanModel
from conjucheck.core.posterior import Marginals
from conjucheck.core.problem import Problem
from conjucheck.core.supports import POSITIVE
from conjucheck.core.variables import Variable
from conjucheck.families import statements
from conjucheck.families.dependent import Dependent, implied
from conjucheck.families.family import Family, StoredEntries
from conjucheck.families.gamma_poisson import parse_events
from conjucheck.families.named import NamedProblem, Theme
from conjucheck.inputs import data as _data
from conjucheck.inputs.data import first_gap, require_order_of_time
from conjucheck.models import stan_programs

if TYPE_CHECKING:
    from pymc import Model

_VARIABLES = (
    Variable("change", discrete=True),
    Variable("rate", {"period": ("before", "after")}, support=POSITIVE),
)
_JOINT_NAMES = "change", "rate[before] given change", "rate[after] given change"


class PoissonChangePoint(Family):
    """Counts in order of time, with one Poisson rate before an unknown change and another after it.

    The variable ``change`` is the number of counts in the first period, and its prior is uniform
    from 1 to one less than their number. It is discrete, so the problem has no unconstrained view,
    and samplers that need gradients skip it.

    Parameters
    ----------
    counts : sequence, mapping or pandas.Series
        Whole numbers, for two or more equally long times. Labels, such as years, name the change.
        Numbers and dates among them must rise.
    shape, rate : float, default 1
        The parameters of the Gamma prior that each of the two rates has.

    Attributes
    ----------
    labels : tuple of str
    counts : ndarray
    shape, rate : float

    Examples
    --------
    >>> PoissonChangePoint([9, 11, 10, 1, 0, 2]).posterior.marginals.hdi(0.95)[0]
    array([3., 3.])
    """

    _observed = "counts"

    def __init__(self, counts: object, *, shape: float = 1, rate: float = 1) -> None:
        self.labels, self.counts = parse_events(counts, "time", MAX_PERIODS)
        if not isinstance(counts, StoredEntries):
            require_order_of_time(counts, self.labels)
        if len(self.counts) < 2:
            raise InputError(
                "There is only one count. Give two or more, so that a rate can change."
            )
        self.shape = _data.number(shape, "shape", MIN_PRIOR, MAX_TOTAL)
        self.rate = _data.number(rate, "rate")
        self._joint = ChangePointPosterior(self.counts.astype(float), self.shape, self.rate)
        self.posterior = Dependent(_VARIABLES, self._joint, _JOINT_NAMES)
        self.log_evidence = self._joint.log_evidence

    @cached_property
    def prior_marginals(self) -> Marginals:  # type: ignore[override]
        """The marginal priors."""
        places = len(self.counts) - 1
        uniform = Listed(np.arange(1.0, places + 1), np.full(places, -np.log(places)))
        return Joined([uniform, Gamma([self.shape] * 2, self.rate)])

    def arguments(self) -> Mapping[str, object]:
        """Return the labels, the counts and the prior."""
        return {
            "labels": self.labels,
            "counts": self.counts,
            "shape": self.shape,
            "rate": self.rate,
        }

    def model(self) -> "Model":
        """Return the problem as a new ``pm.Model``."""
        from conjucheck.models.pymc_models import poisson_change_point

        return poisson_change_point(self.counts, self.shape, self.rate)

    def stan_model(self) -> StanModel:
        """Return the problem as a Stan program, which sums the change out and then draws it."""
        return stan_programs.change_point(self.counts, self.shape, self.rate)

    @property
    def magnitude(self) -> float:
        """The size of the largest terms in the model's log density."""
        return 100 + float((self.counts + self.shape) @ (1 + np.log1p(self.counts + self.shape)))

    def simulate(self, rng: np.random.Generator) -> tuple[Problem, Floats]:
        """Draw the change and the rates from the prior, and as many counts from them."""
        count = len(self.counts)
        rates = Gamma(self.shape, self.rate).draw(2, rng)[:, 0]
        if rates.max() * count > MAX_TOTAL / 2:
            raise InputError(f"The prior gave counts past {MAX_TOTAL:g}. Use a narrower prior.")
        change = rng.integers(1, count)
        counts = rng.poisson(np.repeat(rates, [change, count - change]))
        return self.changed(counts=counts), np.append(change, rates)

    def faults(self, values: Floats | None = None) -> Iterator[faults.Fault]:
        """Yield the faults whose posterior is exact too."""
        for fault, extra, sign in (
            (faults.JACOBIAN_DROPPED, -1, "-"),
            (faults.JACOBIAN_DOUBLED, 1, "+"),
        ):
            wrong = partial(self.changed, shape=self.shape + extra)
            found = implied(fault, f"the posterior under Gamma(shape {sign} 1, rate)", wrong)
            yield fault.implying(found.formula, found.posterior, "a shape above 1")

    def setting(self) -> Setting:
        """Return the model, the prior and the data, as a report states them."""
        prior = statements.law("Gamma", shape=self.shape, rate=self.rate)
        times = len(self.counts)
        return Setting(
            f"Poisson change point, {times:,} times",
            CLOSED_FORM,
            "counts ~ Poisson, with one rate up to the change and another after it",
            [f"each rate ~ {prior}", f"change ~ Uniform(1, ..., {times - 1})"],
            self.data().items(),
            self.labels,
        )

    def overview(self) -> Overview:
        """Name the data, the posterior and the most probable change."""
        masses = self._joint.change.masses
        best = int(masses.argmax())
        notes = [
            f"Most probably the first period ends with {self.labels[best]!r}: "
            f"P(change = {best + 1}) is {masses[best]:.4f}."
        ]
        if gap := first_gap(self.labels):
            notes.append(
                f"There is no count between {gap[0]!r} and {gap[1]!r}, so those times are taken "
                "as not observed. If they had no events, give them a count of 0."
            )
        return Overview(
            f"{self.counts.sum():,} events at {len(self.counts):,} times, with one change",
            "Given the change, each rate has a Gamma distribution. The change has a finite sum.",
            notes=tuple(notes),
        )


# Jarrett (1979): explosions in British coal mines that killed ten or more, in each year from 1851.
_DISASTERS = (
    "45410434063340263354531441553425223421322111130010110031"  # to 1906
    "03220111010100021000110233112111124200014000100000100101"
)
NAMED = {
    "coal": NamedProblem(
        partial(PoissonChangePoint, dict(enumerate(map(int, _DISASTERS), start=1851))),
        Theme.DISCRETE,
        "a discrete change point between two rates",
    ),
    # The coal data leave no mass at either end of the change's support, which hides mistakes there.
    "no-change": NamedProblem(
        partial(PoissonChangePoint, [2, 3, 1, 2, 2, 1, 2]),
        Theme.DISCRETE,
        "a change point with mass at both ends of its range",
    ),
}
