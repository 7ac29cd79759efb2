"""The fit of one data set simulated from the prior, and the running account of all the fits."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from conjucheck.base.arrays import Floats
from conjucheck.base.seeds import derive_seed
from conjucheck.checks.pooling import (
    SINGLE_SHARE,
    Contribution,
    Pool,
    contribution_of,
    pooled_finding,
)
from conjucheck.checks.verdict.assessment import assess
from conjucheck.checks.verdict.orientation import oriented
from conjucheck.checks.verdict.sufficiency import is_too_coarse, still_chains
from conjucheck.checks.worth.weights import resampled
from conjucheck.core.abilities import Simulates, require
from conjucheck.core.findings import Finding, Kind
from conjucheck.core.levels import Levels
from conjucheck.core.problem import Problem
from conjucheck.jobs.checking import sampled
from conjucheck.jobs.own_model import model_findings
from conjucheck.results.judgement import Judgement, Verdict
from conjucheck.sampling.settings import RunSettings, Sampler
from conjucheck.sampling.workers.sandbox import Failure

if TYPE_CHECKING:
    from pymc import Model

type ModelBuilder = Callable[[Problem], "Model"]

# With 99 draws there are 100 ranks, which split evenly into bins.
MOST_RANKED = 99

# Pooled, the fits must resolve an average error of this many sd, unless each passed alone.
_COARSEST_BOUND = 0.15
_NO_SCATTER = "The fits are too short to judge errors that cancel on average over the data sets."


@dataclass(frozen=True)
class Fit:
    """What is kept of a fit. Invalid draws give no effects and no ranks."""

    judgement: Judgement
    versions: Mapping[str, str]
    size: tuple[int, ...]
    effects: Contribution = field(default_factory=Contribution)
    ranks: NDArray[np.int_] | None = None
    informative: bool = True


def simulate_and_fit(
    template: Problem,
    sampler: Sampler,
    build: ModelBuilder | None,
    levels: Levels,
    settings: RunSettings,
) -> Fit:
    """Draw the variables from the prior and data from them, then sample and judge."""
    rng = np.random.default_rng(derive_seed(settings.seed, "data"))
    problem, truth = require(template, Simulates).simulate(rng)
    settings = replace(settings, model=build and build(problem))
    draws, run, model_check = sampled(problem, sampler, settings)
    posterior = problem.posterior
    draws = resampled(oriented(draws, posterior, levels.false_alarm))
    values = draws.values
    assessment = assess(
        values, posterior, levels, known=model_findings(model_check), reliability=draws.reliability
    )
    fit = Fit(assessment.judgement, run.versions, values.shape[:2])
    workings = assessment.workings
    if workings is None or draws.reliability.doubts:
        return replace(fit, informative=not draws.reliability.doubts)
    effects = contribution_of(values, posterior.marginals, problem.prior_marginals, workings)
    informative = not (is_too_coarse(workings.scores) or still_chains(values, workings.scores))
    return replace(fit, effects=effects, ranks=_ranks(truth, values, rng), informative=informative)


def _ranks(truth: Floats, values: Floats, rng: np.random.Generator) -> NDArray[np.int_]:
    """Rank the truth among evenly thinned draws; ties, from underflow, are broken at random."""
    rows = values.reshape(-1, len(truth))
    kept = rows[np.linspace(0, len(rows) - 1, min(MOST_RANKED, len(rows))).astype(int)]
    return rng.integers((kept < truth).sum(axis=0), (kept <= truth).sum(axis=0), endpoint=True)


class Counts:
    """How the fits ended, among these `outcomes` and "error", and their ranks."""

    likelihood_ranks: NDArray[np.int16] | None = None

    def __init__(self, simulations: int, columns: int, outcomes: Iterable[str]) -> None:
        self.fits = Counter(dict.fromkeys([*outcomes, "error"], 0))
        self.ranks = np.full((simulations, columns), -1, dtype=np.int16)
        self.versions: dict[str, str] = {}
        self.sizes: set[tuple[int, ...]] = set()
        self._first_error = ""

    def add_error(self, index: int, failure: Failure) -> None:
        """Count a fit that crashed."""
        self.fits["error"] += 1
        self._first_error = self._first_error or f"simulation {index}: {failure.reason}"

    def unfinished(self) -> list[str]:
        """Say if some fits were not made, or crashed. Those may be just the hard ones."""
        total = len(self.ranks)
        if (finished := self.fits.total()) < total:
            return [f"Interrupted after {finished:,} of {total:,} fits, which are kept."]
        if errors := self.fits["error"]:
            return [f"{errors:,} of {total:,} fits crashed. The first was {self._first_error}"]
        return []


class Tally(Counts):
    """Takes the fits in the order of their simulations, and keeps only their ranks."""

    def __init__(self, simulations: int, columns: int) -> None:
        super().__init__(simulations, columns, map(str, Verdict))
        self.pool = Pool()
        self.effects = self.pool.effects
        self._worst: Finding | None = None
        self._uninformative = 0
        self._not_judged: tuple[str, ...] = ()

    def add(self, index: int, fit: Fit | Failure) -> None:
        """Count a simulation's fit."""
        if isinstance(fit, Failure):
            self.add_error(index, fit)
            return
        self.fits[fit.judgement.verdict] += 1
        self.pool.add(fit.effects)
        self.versions |= fit.versions
        self.sizes.add(fit.size)
        self._not_judged = self._not_judged or fit.judgement.not_judged
        self._uninformative += not fit.informative
        if fit.ranks is not None:
            self.ranks[index] = fit.ranks
        p_value = min(fit.judgement.p_value * len(self.ranks) / SINGLE_SHARE, 1.0)
        if self._worst is None or p_value < self._worst.p_value:
            finding = fit.judgement.findings[0]
            self._worst = replace(
                finding, p_value=p_value, text=f"simulation {index}, {finding.text}"
            )

    def judgement(self, false_alarm: float) -> Judgement:
        """Return the verdict over all fits."""
        effects = self.pool.effects()
        findings = [pooled_finding(p_value, effect) for p_value, effect in effects[:4]]
        if self._worst:
            findings.append(self._worst)
        p_value = min((finding.p_value for finding in findings), default=1.0)
        left_out = self._not_judged
        if not self.pool.judges_scatter:
            left_out += (_NO_SCATTER,)
        if p_value <= false_alarm:
            failed = tuple(finding for finding in findings if finding.p_value <= false_alarm)
            return Judgement(Verdict.FAIL, p_value, false_alarm, failed, not_judged=left_out)
        doubts = tuple(self._doubts())
        plain = [
            pooled_finding(*each)
            for each in effects
            if each[1].kind in (Kind.LOCATION, Kind.SPREAD)
        ]
        return Judgement(
            Verdict.INCONCLUSIVE if doubts else Verdict.PASS,
            p_value,
            false_alarm,
            tuple(plain[:1]),
            None if doubts else self.pool.bounds(),
            doubts,
            not_judged=left_out,
        )

    def _doubts(self) -> list[str]:
        total = len(self.ranks)
        doubts = self.unfinished()
        if self._uninformative:
            doubts.append(
                f"In {self._uninformative:,} of {total:,} fits, a chain never moves, the draws "
                "are rounded too coarsely, or their weights are too uneven."
            )
        is_sharp = self.pool.resolution() <= _COARSEST_BOUND
        if not (doubts or is_sharp or self.fits["pass"] == total):
            doubts.append(
                "The fits are too short, even pooled. Try four times the draws or simulations."
            )
        return doubts
