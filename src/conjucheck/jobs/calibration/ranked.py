"""The calibration of a user's own model, by the ranks of the true values in its fits."""

import pickle
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple
from uuid import uuid4

import numpy as np
from numpy.typing import NDArray

from conjucheck.base.arrays import Floats
from conjucheck.base.errors import UnsupportedError
from conjucheck.base.seeds import derive_seed
from conjucheck.checks.ranks import rank_effects, rank_finding, resolution, uniform_ranks
from conjucheck.checks.verdict.orientation import oriented
from conjucheck.checks.worth.weights import resampled
from conjucheck.conditional.problem import UnknownPosterior, UnsolvedModel
from conjucheck.core.density import Arrays, Simulator
from conjucheck.core.findings import Finding
from conjucheck.core.levels import FALSE_ALARM
from conjucheck.core.posterior import locate
from conjucheck.core.problem import Problem
from conjucheck.core.variables import Variable, join, split
from conjucheck.families.solved.problem import UsersModel
from conjucheck.frontends.registry import density_of
from conjucheck.jobs.calibration.fits import MOST_RANKED, Counts
from conjucheck.results.judgement import Judgement, Verdict
from conjucheck.results.records import PooledEffect
from conjucheck.sampling.registry import SAMPLER_NAMES
from conjucheck.sampling.running import sample
from conjucheck.sampling.settings import RunSettings, Sampler
from conjucheck.sampling.workers.sandbox import Failure, pickled

# A rank among fewer effective draws says little. A pass allows this share of such fits.
_FEWEST_RANKED, _MOST_POOR = 10, 0.1
# In sd, as for a single run.
_COARSEST_RESOLUTION = 0.4


class _Simulated(UsersModel):
    """One data set's model, with no density of its own, so that a sampler need not compile again.

    All that have the same `token` differ only in their data.
    """

    def __init__(self, template: "Template", model: object) -> None:
        self.language = template.language
        self.token = template.token
        self.posterior = UnknownPosterior(template.variables, "Calibration does not solve it.")
        setattr(self, "model" if self.language == "PyMC" else "numpyro_model", lambda: model)

    def arguments(self) -> Mapping[str, object]:
        return {}


@dataclass(frozen=True)
class Template:
    """A generative model as workers get it. Each unpacks it once, and keeps what it compiles."""

    packed: bytes
    language: str
    variables: tuple[Variable, ...]
    token: str

    @classmethod
    def of(cls, problem: UnsolvedModel) -> "Template":
        """Return the template, or raise `UnsupportedError` if the model cannot be simulated."""
        simulator = problem.view.source.simulator()
        if not simulator.simulate(0)[1]:
            raise UnsupportedError(
                "The model has no observed variable, so there are no data to fit."
            )
        return cls(pickled(simulator), problem.language, problem.posterior.variables, uuid4().hex)

    @property
    def simulator(self) -> Simulator:
        """The simulator of this process."""
        return _unpacked(self.packed, self.token)

    def problem_of(self, data: Arrays, sampler: Sampler) -> Problem:
        """Return the problem of some data. A user's function gets all that a model offers."""
        model = self.simulator.given(data)
        if sampler in SAMPLER_NAMES:
            return _Simulated(self, model)
        return UnsolvedModel(density_of(model))


@cache
def _unpacked(packed: bytes, token: str) -> Simulator:
    _unpacked.cache_clear()  # a cluster's worker outlives a calibration
    return pickle.loads(packed)


class RankedFit(NamedTuple):
    """`ranks` are those of the columns and then of the log likelihood, among so many draws."""

    versions: Mapping[str, str]
    size: tuple[int, ...]
    ranks: Floats | None = None
    among: int = 0
    has_diverged: bool = False
    flaw: Finding | None = None


def simulate_and_rank(template: Template, sampler: Sampler, settings: RunSettings) -> RankedFit:
    """Draw the variables from the prior and data from them, then sample and rank."""
    from conjucheck.checks.verdict.summary import diagnose

    simulator = template.simulator
    truth, data = simulator.simulate(derive_seed(settings.seed, "data"))
    problem = template.problem_of(data, sampler)
    draws, run = sample(problem, sampler, settings)
    draws = resampled(oriented(draws, problem.posterior, FALSE_ALARM))
    values = draws.values
    fit = RankedFit(run.versions, values.shape[:2], has_diverged=bool(draws.divergences))
    labels = problem.posterior.labels
    if flaws := locate(~np.isfinite(values), "Values that are NaN or infinite", values, labels):
        return fit._replace(flaw=flaws[0])
    if draws.reliability.doubts:
        return fit
    # Draws that depend on each other would crowd the ranks at both ends.
    least = np.nan_to_num(diagnose(draws).least_ess, nan=2 * len(values))
    among = int(np.clip(least / 2 / draws.reliability.inflation, 1, MOST_RANKED))
    rows = values.reshape(-1, len(labels))
    kept = rows[np.linspace(0, len(rows) - 1, among + 2).astype(int)[1:-1]]
    columns = np.vstack([join(truth, template.variables), kept])
    logs = simulator.log_likelihood(data, split(columns, template.variables))
    both = np.column_stack([columns, np.nan_to_num(logs, nan=-np.inf)])
    rng = np.random.default_rng(derive_seed(settings.seed, "ranks"))
    return fit._replace(ranks=uniform_ranks(both[0], both[1:], rng), among=among)


class RankTally(Counts):
    """Takes the fits in the order of their simulations."""

    def __init__(self, simulations: int, labels: tuple[str, ...]) -> None:
        super().__init__(simulations, len(labels), ("ranked", "fail", "inconclusive"))
        self.likelihood_ranks: NDArray[np.int16] = np.full(simulations, -1, dtype=np.int16)
        self._labels = labels
        self._ranks: list[Floats] = []
        self._flaws: list[Finding] = []
        self._others: Counter[str] = Counter()

    def add(self, index: int, fit: RankedFit | Failure) -> None:
        """Count a simulation's fit."""
        if isinstance(fit, Failure):
            self.add_error(index, fit)
            return
        self.versions |= fit.versions
        self.sizes.add(fit.size)
        self._others["diverged"] += fit.has_diverged
        self._others["poor"] += fit.among < _FEWEST_RANKED
        if fit.flaw:
            self._flaws.append(replace(fit.flaw, text=f"simulation {index}, {fit.flaw.text}"))
        if fit.ranks is None:
            self.fits["fail" if fit.flaw else "inconclusive"] += 1
            return
        self.fits["ranked"] += 1
        self._ranks.append(fit.ranks)
        whole = (fit.ranks * (MOST_RANKED + 1)).astype(int)
        self.ranks[index], self.likelihood_ranks[index] = whole[:-1], whole[-1]

    def effects(self) -> list[tuple[float, PooledEffect]]:
        """Return each effect after its p-value, smallest first."""
        return rank_effects(np.array(self._ranks), self._labels)

    def judgement(self, false_alarm: float) -> Judgement:
        """Return the verdict over all fits."""
        findings = [*self._flaws[:1], *(rank_finding(*each) for each in self.effects()[:4])]
        p_value = min((each.p_value for each in findings), default=1.0)
        size = resolution(len(self._ranks), len(self._labels), false_alarm)
        left_out = [
            f"Ranks show only errors that recur over the data sets, from a shift of about "
            f"{size:.2g} sd. They give no bound for a single fit."
        ]
        if diverged := self._others["diverged"]:
            left_out.append(f"{diverged:,} of the fits had divergences, and count like the others.")
        found = Judgement(Verdict.PASS, p_value, false_alarm, tuple(findings[:1]))
        found = replace(found, not_judged=tuple(left_out) if self._ranks else ())
        if failed := tuple(each for each in findings if each.p_value <= false_alarm):
            return replace(found, verdict=Verdict.FAIL, findings=failed)
        doubts = self.unfinished()
        total = len(self.ranks)
        if self._others["poor"] > _MOST_POOR * total:
            doubts.append(
                f"{self._others['poor']:,} of {total:,} fits have too few effective draws for a "
                "rank to say much. Try more draws."
            )
        if not doubts and size > _COARSEST_RESOLUTION:
            needed = int(np.ceil(total * (size / _COARSEST_RESOLUTION) ** 2 / 50) * 50)
            doubts.append(
                f"An error of {_COARSEST_RESOLUTION} sd could go unseen. Try {needed:,} "
                "simulations."
            )
        return (
            replace(found, verdict=Verdict.INCONCLUSIVE, doubts=tuple(doubts)) if doubts else found
        )
