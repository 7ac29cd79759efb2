"""The kinds of correct run on which false alarms are counted."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

import conjucheck as cc
from benchmarks import chains

PHONES = cc.named_problem("phones")
SPARSE = cc.DirichletMultinomial([12, 3, 0, 0], 0.5)
VANISHING = cc.DirichletMultinomial([20, 10, 0, 0], 0.001)
TRILLION = cc.DirichletMultinomial([10**12, 5 * 10**11, 10**11, 0], 1)


@dataclass(frozen=True)
class Imitation:
    process: Callable
    problem: cc.DirichletMultinomial = PHONES
    size: tuple[int, int] = (4, 1000)
    save: Callable = np.asarray

    def check(self, rng):
        return cc.check(self(rng), self.problem)

    def __call__(self, rng):
        normals = self.process(rng, (*self.size, len(self.problem.labels)))
        return self.save(chains.to_simplex(normals, self.problem.posterior.alpha))


@dataclass(frozen=True)
class RealRun:
    problem: cc.DirichletMultinomial

    def check(self, rng):
        seed = int(rng.integers(2**31))
        return cc.compare(self.problem, "nutpie", seed=seed, progress=False, cores=1)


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
    "real nutpie, phone survey": RealRun(PHONES),
    "real nutpie, 12,3,0,0": RealRun(SPARSE),
}
