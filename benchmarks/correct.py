"""The kinds of correct run on which false alarms are counted."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version

import numpy as np
from scipy import special, stats

import conjucheck as cc
from benchmarks import chains
from benchmarks.common import cached

PHONES = cc.named_problem("phones")
SPARSE = cc.DirichletMultinomial([12, 3, 0, 0], 0.5)
VANISHING = cc.DirichletMultinomial([20, 10, 0, 0], 0.001)
TRILLION = cc.DirichletMultinomial([10**12, 5 * 10**11, 10**11, 0], 1)


class Kind:
    """Calling a kind with a generator gives its draws."""

    def check(self, rng):
        return cc.check(self(rng), self.problem)


@dataclass(frozen=True)
class Imitation(Kind):
    process: Callable
    problem: cc.DirichletMultinomial = PHONES
    size: tuple[int, int] = (4, 1000)
    save: Callable = np.asarray

    def __call__(self, rng):
        normals = self.process(rng, (*self.size, len(self.problem.labels)))
        return self.save(chains.to_simplex(normals, self.problem.posterior.alpha))


@dataclass(frozen=True)
class Scalar(Kind):
    """One variable, whose values `quantile` gives from normal scores."""

    process: Callable
    law: object
    quantile: Callable
    size: tuple[int, int] = (4, 1000)

    @property
    def problem(self):
        return {"x": self.law}

    def __call__(self, rng):
        return self.quantile(self.process(rng, (*self.size, 1)))


@dataclass(frozen=True)
class RoundedMetropolis(Kind):
    """A random walk on the log odds, which lingers where the share rounds to 0."""

    decimals: int
    problem = cc.DirichletMultinomial([0, 20], 0.1)

    def __call__(self, rng):
        starts = np.log(rng.gamma(1.1, size=4) / rng.gamma(20.1, size=4)) - rng.exponential(10, 4)
        odds = chains.random_walk(
            rng, (4, 1000), lambda x: 0.1 * x - 20.2 * math.log1p(math.exp(x)), starts, step=1
        )
        return special.expit(np.stack([odds, -odds], axis=-1)).round(self.decimals)


@dataclass(frozen=True)
class RealRun(Kind):
    problem: cc.DirichletMultinomial

    def __call__(self, rng):
        seed = int(rng.integers(2**31))

        def sample():
            run = cc.compare(self.problem, "nutpie", seed=seed, progress=False, cores=1)
            return {"theta": run.draws, "diverging": run.diagnostics.divergences}

        return cached(sample, repr(self.problem), seed, version("nutpie"), version("pymc"))


@dataclass(frozen=True)
class OtherFamily(Kind):
    """NUTS-like chains of a problem whose columns `quantile` gives from so many normals."""

    problem: object
    normals: int
    quantile: Callable

    def __call__(self, rng):
        return self.quantile(chains.nuts_like(rng, (4, 1000, self.normals)))


def _two_polls(normals):
    halves = np.split(normals, 2, axis=-1)
    rows = zip(halves, [(295, 308, 39), (289, 333, 20)], strict=True)
    return np.stack([chains.to_simplex(*row) for row in rows], axis=2)


def _rates(normals):
    return np.exp(chains.to_log_gammas(normals, [0.5, 3.5, 200.5])) / 3


def _counts(normals):
    return np.searchsorted(stats.poisson.cdf(np.arange(40), 2), special.ndtr(normals))


_ROOT = np.array([[1, 0], [0.9, 0.4]])


def _student(normals):
    chi_squared = 2 * np.exp(chains.to_log_gammas(normals[..., 2:], [2]))
    return normals[..., :2] @ _ROOT.T / np.sqrt(chi_squared / 4)


def _two_normals(scores, weight):
    """Carry scores to a mixture of N(-6, 1) and N(6, 1), whose overlap is below 1e-8."""
    levels = special.ndtr(scores)
    lower = levels < weight
    within = np.where(lower, levels / weight, (levels - weight) / (1 - weight))
    return special.ndtri(within) + np.where(lower, -6, 6)


def _modes(weight, stay, process=chains.two_modes):
    modes = [stats.Normal(mu=-6), stats.Normal(mu=6)]
    return Scalar(
        partial(process, stay=stay, weight=weight),
        stats.Mixture(modes, weights=[weight, 1 - weight]),
        partial(_two_normals, weight=weight),
    )


def _draws_first(values):
    return values.swapaxes(0, 1)


def _at_ess(process, ess, **settings):
    total = np.prod(settings.get("size", (4, 1000)))
    return Imitation(partial(process, time=total / ess), **settings)


def _wide(categories):
    return cc.DirichletMultinomial(np.resize([0, 1, 5, 20, 100], categories), 1)


_nuts, _six_digits = chains.nuts_like, partial(chains.to_digits, digits=6)

KINDS = {
    "independent": Imitation(chains.independent),
    "antithetic, ESS 16,000": _at_ess(chains.autoregressive, 16_000),
    **{f"AR(1), ESS {ess}": _at_ess(chains.autoregressive, ess) for ess in (10, 200)},
    **{f"smooth, ESS {ess}": _at_ess(chains.smooth, ess) for ess in (10, 400)},
    **{f"sticky, ESS {ess}": _at_ess(chains.sticky, ess) for ess in (10, 60, 400)},
    "sticky in the tails": Imitation(chains.sticky_tails),
    "slow drift under noise": Imitation(partial(chains.two_speeds, time=60, slow_share=0.1)),
    "one chain, NUTS-like": Imitation(_nuts, size=(1, 1000)),
    "one chain, ESS 10": _at_ess(chains.autoregressive, 10, size=(1, 1000)),
    "4 chains of 10": Imitation(_nuts, size=(4, 10)),
    "200 chains of 20": Imitation(_nuts, size=(200, 20)),
    "16 stretch-move walkers": Imitation(chains.stretch_walkers, size=(16, 1000)),
    "16 walkers that drift together": Imitation(
        partial(chains.coupled_walkers, time=10, shared=0.2), size=(16, 500)
    ),
    "2 categories": Imitation(_nuts, cc.named_problem("binomial")),
    "100 categories, 4 x 250": Imitation(_nuts, _wide(100), (4, 250)),
    "1000 categories, 4 x 250": Imitation(_nuts, _wide(1000), (4, 250)),
    "shapes of 0.001": Imitation(_nuts, VANISHING),
    "only shapes of 0.001": Imitation(_nuts, cc.DirichletMultinomial([0, 0, 0], 0.001)),
    "shapes of 1e12": Imitation(_nuts, TRILLION),
    "float32, shapes of 0.001, ESS 200": _at_ess(
        chains.autoregressive, 200, problem=VANISHING, save=np.float32
    ),
    "float32, shapes of 1e12": Imitation(_nuts, TRILLION, save=np.float32),
    "6 digits, rare event": Imitation(_nuts, cc.named_problem("rare-event"), save=_six_digits),
    "6 digits, shapes of 1e12": Imitation(_nuts, TRILLION, save=_six_digits),
    "6 decimals, shapes of 0.1": Imitation(
        _nuts, cc.named_problem("empty-0.1"), save=partial(np.round, decimals=6)
    ),
    **{f"Metropolis on 0,20, {places} decimals": RoundedMetropolis(places) for places in (3, 4)},
    "N(0, 0.2), 1 decimal": Scalar(_nuts, stats.norm(0, 0.2), lambda z: (0.2 * z).round(1)),
    "2 decimals, then rescaled": Imitation(
        _nuts, SPARSE, save=partial(chains.rounded_and_rescaled, decimals=2)
    ),
    "2 decimals, the last share by subtraction": Imitation(
        _nuts, save=partial(chains.rounded_but_the_last, decimals=2)
    ),
    "resampled, weight ESS 2000": Imitation(partial(chains.resampled, particles=4000, sd=1.5)),
    "resampled, weight ESS 850, 3 decimals": Imitation(
        partial(chains.resampled, particles=4000, sd=2.1), save=partial(np.round, decimals=3)
    ),
    "two modes, redrawn every 300 draws": _modes(0.3, 300),
    "two modes, redrawn every 30 draws": _modes(0.1, 30),
    "two modes, redrawn at random times": _modes(0.15, 300, chains.switching_modes),
    "persistent momentum, 32 chains of 50": Imitation(
        chains.persistent_momentum, cc.named_problem("binomial"), (32, 50)
    ),
    "AR(1), ESS 400, as (draw, chain)": _at_ess(chains.autoregressive, 400, save=_draws_first),
    "a table of counts: two polls": OtherFamily(cc.named_problem("two-polls"), 6, _two_polls),
    "Poisson rates from 0, 3 and 200 events": OtherFamily(
        cc.GammaPoisson([0, 3, 200], 2, shape=0.5, rate=1), 3, _rates
    ),
    "two discrete variables": OtherFamily({"k": stats.poisson([2, 2])}, 2, _counts),
    "a bivariate t": OtherFamily(
        {"x": stats.multivariate_t([0, 0], _ROOT @ _ROOT.T, 4)}, 3, _student
    ),
    "real nutpie, phone survey": RealRun(PHONES),
    "real nutpie, 12,3,0,0": RealRun(SPARSE),
}
