"""One data set simulated from the prior, its fit, and what the fit shows."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from conjucheck.base.arrays import Floats
from conjucheck.base.seeds import derive_seed
from conjucheck.checks.orientation import oriented
from conjucheck.checks.pooling import Contribution, contribution_of
from conjucheck.checks.sufficiency import is_too_coarse, still_chains
from conjucheck.checks.verdict import assess
from conjucheck.checks.weights import resampled
from conjucheck.core.abilities import Simulates, require
from conjucheck.core.findings import Kind
from conjucheck.core.levels import CI_PROB
from conjucheck.core.problem import Problem
from conjucheck.jobs.comparing import model_findings
from conjucheck.results.judgement import Judgement
from conjucheck.sampling.running import sample
from conjucheck.sampling.settings import RunSettings, Sampler

if TYPE_CHECKING:
    from pymc import Model

type ModelBuilder = Callable[[Problem], "Model"]

# With 99 draws there are 100 ranks, which split evenly into bins.
MOST_RANKED = 99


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
    false_alarm: float,
    settings: RunSettings,
) -> Fit:
    """Draw the variables from the prior and data from them, then sample and judge."""
    rng = np.random.default_rng(derive_seed(settings.seed, "data"))
    problem, truth = require(template, Simulates).simulate(rng)
    settings = replace(settings, model=build and build(problem))
    _, known = model_findings(problem, settings)
    draws, run = sample(problem, sampler, settings)
    posterior, prior = problem.posterior, problem.prior_marginals
    draws = resampled(oriented(draws, posterior, false_alarm))
    values, dist = draws.values, posterior.marginals
    assessment = assess(
        values, posterior, false_alarm, CI_PROB, known=known, reliability=draws.reliability
    )
    judgement, workings = assessment.judgement, assessment.workings
    if workings is None or draws.reliability.doubts:
        return Fit(
            judgement, run.versions, values.shape[:2], informative=not draws.reliability.doubts
        )
    effects = contribution_of(values, dist, workings)
    if prior is not None:
        # Weighing the prior wrongly moves each fit its own way, which cancels under the labels.
        pull = np.nan_to_num((prior.mean - dist.mean) / np.sqrt(dist.variance), posinf=0, neginf=0)
        unit, location = pull / (np.linalg.norm(pull) or 1), workings.battery.location.averages
        along = unit @ location.mean, unit**2 @ location.error(0) ** 2
        effects.tested[Kind.JOINT_LOCATION, "toward the prior"] = along
    informative = not (is_too_coarse(workings.scores) or still_chains(values, workings.scores))
    ranks = _ranks(truth, values, rng)
    return Fit(judgement, run.versions, values.shape[:2], effects, ranks, informative)


def _ranks(truth: Floats, values: Floats, rng: np.random.Generator) -> NDArray[np.int_]:
    """Rank the truth among evenly thinned draws; ties, from underflow, are broken at random."""
    rows = values.reshape(-1, len(truth))
    kept = rows[np.linspace(0, len(rows) - 1, min(MOST_RANKED, len(rows))).astype(int)]
    return rng.integers((kept < truth).sum(axis=0), (kept <= truth).sum(axis=0), endpoint=True)
