"""Estimates with known standard errors, whose true values come from one normal distribution."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np

from conjucheck.analytic.distributions.joined import Joined
from conjucheck.analytic.integrated.engine import IntegratedNormal
from conjucheck.analytic.integrated.hierarchical import Hierarchy
from conjucheck.analytic.integrated.scale import ScaleRule
from conjucheck.analytic.integrated.scale_priors import FLAT, ScalePrior, Tilted
from conjucheck.base.arrays import Floats, Points, library_of, points_of
from conjucheck.base.documents import Document
from conjucheck.base.errors import InputError
from conjucheck.base.labels import numbered
from conjucheck.base.limits import MAX_SAMPLED_CATEGORIES, MAX_SCALE
from conjucheck.base.rounding import Rounding, noise_for
from conjucheck.core import faults
from conjucheck.core.abilities import QUADRATURE, Overview, Setting, StanModel
from conjucheck.core.findings import Cause
from conjucheck.core.posterior import Marginals, Posterior
from conjucheck.core.problem import Problem
from conjucheck.core.variables import Variable
from conjucheck.families import statements
from conjucheck.families.dependent import Dependent, flat_prior_fault, implied, jacobian_faults
from conjucheck.families.family import Unconstrained
from conjucheck.families.independent_priors import read_priors
from conjucheck.families.named import NamedProblem, Theme
from conjucheck.inputs import data as _data
from conjucheck.inputs.labelled import read_labelled
from conjucheck.models import stan_programs
from conjucheck.report.wording import counted

if TYPE_CHECKING:
    from pymc import Model

SD_AS_VARIANCE = faults.Fault("sd-as-variance", "was a standard error given as a variance?")
# A well-mixed run leaves far less of tau's mass below its draws. Past a half, they are elsewhere.
_LEAST_NECK, _MOST_NECK = 0.02, 0.5
# Chains are turned back gradually, over a stretch with about this multiple of the missed mass.
_BESIDE_NECK = 1.5


class HierarchicalNormal(Unconstrained):
    """The model ``y ~ Normal(theta, se)``, ``theta ~ Normal(mu, tau)``, and its exact posterior.

    This is the model of a random-effects meta-analysis. Where the data allow a small ``tau``, the
    posterior is a funnel. The unconstrained coordinates are mu, the log of tau (under a uniform
    prior, its logit between the bounds), and one for each group.

    Parameters
    ----------
    y : sequence, mapping or pandas.Series
        An estimate for each group. A sequence is labelled "1", "2", ...
    se : number, sequence, mapping or pandas.Series
        Their standard errors.
    prior : mapping
        Such as ``{"mu": stats.norm(0, 5), "tau": stats.halfcauchy(scale=5)}``. That of ``tau`` may
        be SciPy's halfnorm, halfcauchy, expon, gamma, invgamma, lognorm or uniform.
    centred : bool, default False
        Whether the model and the unconstrained view sample ``theta`` itself. Otherwise they sample
        ``(theta - mu) / tau``. The posterior is the same.

    Attributes
    ----------
    labels : tuple of str
        The groups.
    y, se : ndarray
    centred : bool

    Examples
    --------
    >>> from scipy import stats
    >>> prior = {"mu": stats.norm(0, 5), "tau": stats.halfnorm(scale=2)}
    >>> HierarchicalNormal({"A": 1.2, "B": -0.4}, se=1, prior=prior).posterior.labels
    ('mu', 'tau', 'theta[A]', 'theta[B]')
    """

    _observed = "y"

    def __init__(self, y: object, se: object, prior: object, centred: bool = False) -> None:
        own, values = read_labelled(y, "estimate", MAX_SAMPLED_CATEGORIES, "group")
        if not len(values):
            raise InputError("There are no estimates. Give one for each group.")
        if not isinstance(centred, bool | np.bool_):
            raise InputError(f"centred is {centred!r:.40}. Give True or False.")
        self.labels = own or numbered(len(values))
        self.centred = bool(centred)
        self.y = _data.for_each(values, self.labels, "estimate", "group")
        self.se = _data.for_each(se, self.labels, "standard error", "group", 1 / MAX_SCALE)
        self._priors = read_priors(prior, "mu", "tau", ("mu",))
        self._mean, self._sd = self._priors.mean.item(), self._priors.sd.item()
        self._hierarchy = Hierarchy(self.y, self.se, self._mean, self._sd)
        self._joint = self._under(self._priors.scale)
        self.posterior = self._posterior(self._joint)
        self.log_evidence = self._joint.log_evidence

    def _under(self, tau_prior: ScalePrior) -> IntegratedNormal:
        tau = Variable("tau", support=tau_prior.support)
        variables = Variable("mu"), tau, Variable("theta", {"group": self.labels})
        rule = ScaleRule(tau_prior, self._hierarchy.log_likelihood)
        return IntegratedNormal(variables, ["tau"], self._hierarchy, rule)

    def _posterior(self, joint: IntegratedNormal) -> Dependent:
        thetas = (f"{label} given mu and tau" for label in joint.variables[-1].labels)
        return Dependent(joint.variables, joint, ("tau", "mu given tau", *thetas))

    @cached_property
    def prior_marginals(self) -> Marginals:  # type: ignore[override]
        """The marginal priors."""
        return Joined(self._hierarchy.prior_marginals(self._priors.scale))

    def arguments(self) -> Mapping[str, object]:
        """Return the labels, the data, the prior and the parameterisation."""
        return {
            "labels": self.labels,
            **self.data(),
            "prior": self._stored_prior,
            "centred": self.centred,
        }

    def data(self) -> Mapping[str, np.ndarray]:
        """Return the model's data."""
        return {"y": self.y, "se": self.se}

    @property
    def _stored_prior(self) -> Document:
        stored = self._priors.stored("mu", "tau")
        stored["mu"]["parameters"] = {"loc": self._mean, "scale": self._sd}
        return stored

    def model(self) -> "Model":
        """Return the problem as a new ``pm.Model``."""
        from conjucheck.models.pymc_models import hierarchical_normal

        return hierarchical_normal(self.y, self.se, self.labels, self._stored_prior, self.centred)

    def stan_model(self) -> StanModel:
        """Return the problem as a Stan program with its data."""
        return stan_programs.hierarchical(self.y, self.se, self._stored_prior, self.centred)

    def _values(self, parts: Sequence[Points]) -> tuple[Points, Points, Points, Points]:
        """Return mu, tau, theta and its offsets, each with a last axis."""
        mu, u, rest = parts
        mu = mu[..., None]
        tau = self._priors.scale.support.constrain(u[..., None])
        if self.centred:
            return mu, tau, rest, (rest - mu) / tau
        return mu, tau, mu + tau * rest, rest

    def _log_density(self, parts: Sequence[Points]) -> Points:
        mu, u, _ = parts
        _, tau, theta, offsets = self._values(parts)
        squares = (((self.y - theta) / self.se) ** 2 + offsets**2).sum(axis=-1)
        priors = self._priors.scale.log_density(u) - ((mu - self._mean) / self._sd) ** 2 / 2
        if self.centred:
            priors = priors - len(self.y) * library_of(tau).log(tau[..., 0])
        return priors - squares / 2

    def _gradient(self, parts: Sequence[Points]) -> Sequence[Points]:
        mu, u, _ = parts
        _, tau, theta, offsets = self._values(parts)
        pull = (self.y - theta) / self.se**2
        if self.centred:
            by_mu = offsets / tau
            by_log_tau = offsets**2 - 1
            by_rest = pull - offsets / tau
        else:
            by_mu = pull
            by_log_tau = pull * tau * offsets
            by_rest = pull * tau - offsets
        prior = self._priors.scale
        by_u = by_log_tau.sum(axis=-1) * prior.stretch(u) + prior.gradient(u)
        return by_mu.sum(axis=-1) + (self._mean - mu) / self._sd**2, by_u, by_rest

    def constrain(self, x: Points) -> dict[str, Points]:
        """Map unconstrained points to ``mu``, ``tau`` and ``theta``."""
        mu, tau, theta, _ = self._values(self._transform.split(x))
        return {"mu": mu[..., 0], "tau": tau[..., 0], "theta": theta}

    def unconstrain(self, values: Mapping[str, Points]) -> Points:
        """Undo `constrain`."""
        if self.centred:
            return super().unconstrain(values)
        xp, theta = points_of(values["theta"], (len(self.y),), "values of theta")
        mu, tau = (xp.asarray(values[name])[..., None] for name in ("mu", "tau"))
        return super().unconstrain({**values, "theta": (theta - mu) / tau})

    def simulate(self, rng: np.random.Generator) -> tuple[Problem, Floats]:
        """Draw the parameters from the prior, and estimates with the same standard errors."""
        mu = rng.normal(self._mean, self._sd)
        tau = self._priors.scale.draw_scale(rng)
        theta = rng.normal(mu, tau, len(self.y))
        return self.changed(y=rng.normal(theta, self.se)), np.append([mu, tau], theta)

    @faults.only_if_wrong
    def faults(self, values: Floats | None = None) -> Iterator[faults.Fault]:
        """Yield the faults whose posterior is exact too."""
        twice = partial(self.changed, se=self.se / np.sqrt(2))
        yield implied(faults.DATA_COUNTED_TWICE, "the posterior with every estimate twice", twice)
        roots = partial(self.changed, se=np.sqrt(self.se))
        yield implied(SD_AS_VARIANCE, "the posterior with the roots of the standard errors", roots)
        yield flat_prior_fault("tau", lambda: self._posterior(self._under(FLAT)))
        yield from jacobian_faults(
            "tau", lambda extra: self._posterior(self._under(Tilted(self._priors.scale, extra)))
        )

    def missed_regions(self, values: Floats) -> Iterator[Cause]:
        """Name the neck of the funnel, if no draw enters it."""
        tau = self._joint.rule.marginals
        least = values[..., 1].min(keepdims=True)
        mass = tau.cdf(least).item()
        # There is a neck only where the groups' own estimates cannot hold them apart.
        if least < np.median(self.se) and _LEAST_NECK < mass < _MOST_NECK:
            remedy = "Use" if self.centred else "If the model is centred, use"
            edge = tau.quantile(np.array([_BESIDE_NECK * mass + _LEAST_NECK])).item()
            yield faults.MissedRegion(
                "neck-missed",
                f"The neck of the funnel was missed: no draw of tau is below {least.item():.3g}, "
                f"where {mass:.1%} of the posterior lies. {remedy} the non-centred form, "
                "theta = mu + tau * z with z ~ Normal(0, 1).",
                mass,
                partial(self._with_exact_neck, edge),
            )

    def _with_exact_neck(self, edge: float, values: Floats) -> tuple[Floats, Posterior]:
        """Give the values of tau below the edge their exact share, and exact draws."""
        exact = self._joint.draw(values[..., 0].size, noise_for(values)).reshape(values.shape)
        inside = np.minimum(values[..., 1:2], exact[..., 1:2]) < edge
        return np.where(inside, Rounding.of(values).apply(exact), values), self.posterior

    def setting(self) -> Setting:
        """Return the model, the prior and the data, as a report states them."""
        form = "centred" if self.centred else "non-centred"
        return Setting(
            f"Hierarchical normal, {form}, {counted(len(self.y), 'group')}",
            QUADRATURE,
            "y ~ Normal(theta, se)",
            ["theta ~ Normal(mu, tau)", *statements.scipy_laws(self._stored_prior)],
            self.data().items(),
            self.labels,
        )

    def overview(self) -> Overview:
        """Name the data and the posterior."""
        return Overview(
            f"a hierarchical model of {counted(len(self.y), 'group')}",
            "Given tau, mu and theta are normal. The distribution of tau comes from one integral.",
        )


# Rubin (1981): the effects of coaching on test scores in eight schools.
_SCHOOLS = partial(
    HierarchicalNormal,
    [28, 8, -3, 7, -1, 1, 18, 12],
    [15, 10, 16, 11, 9, 11, 10, 18],
    {
        "mu": {"name": "norm", "parameters": {"loc": 0, "scale": 5}},
        "tau": {"name": "halfcauchy", "parameters": {"scale": 5}},
    },
)
NAMED = {
    "eight-schools": NamedProblem(_SCHOOLS, Theme.FUNNEL, "a hierarchy in the non-centred form"),
    "eight-schools-centred": NamedProblem(
        partial(_SCHOOLS, centred=True), Theme.FUNNEL, "the same, centred: a funnel with a neck"
    ),
}
