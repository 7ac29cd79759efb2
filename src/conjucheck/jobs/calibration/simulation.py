"""One data set simulated from the prior, its fit, and what the fit shows."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from conjucheck.analytic import Dirichlet
from conjucheck.checks.pooling import Contribution, contribution_of
from conjucheck.checks.sufficiency import still_chains
from conjucheck.checks.verdict import assess
from conjucheck.core.posterior import Floats
from conjucheck.core.records import Judgement, Kind
from conjucheck.core.seeds import derive_seed
from conjucheck.families.dirichlet.posterior import DirichletTarget
from conjucheck.families.dirichlet.problem import DirichletMultinomial
from conjucheck.sampling.registry import Sampler
from conjucheck.sampling.running import sample

MOST_RANKED = 99


@dataclass(frozen=True)
class Fit:
    """What is kept of a fit. Invalid draws give no effects and no ranks."""

    judgement: Judgement
    versions: Mapping[str, str]
    effects: Contribution = field(default_factory=Contribution)
    ranks: NDArray[np.int_] | None = None
    informative: bool = True


def simulate_and_fit(
    prior: Dirichlet,
    total: int,
    sampler: Sampler,
    seed: int,
    false_alarm: float,
    settings: Mapping[str, Any],
) -> Fit:
    """Draw shares from the prior and counts from the shares, then sample and judge."""
    rng = np.random.default_rng(derive_seed(seed, "data"))
    truth = prior.draw(1, rng)[0]
    # NumPy gives the last category whatever rounding leaves over, so that must be the largest.
    order, counts = np.argsort(truth), np.empty(len(truth), dtype=np.int64)
    counts[order] = rng.multinomial(total, truth[order])
    problem = DirichletMultinomial(dict(zip(prior.labels, counts.tolist(), strict=True)), prior)
    draws, run = sample(problem, sampler, seed=seed, **settings)
    assessment = assess(draws.values, DirichletTarget(problem.posterior), false_alarm)
    judgement, workings = assessment.judgement, assessment.workings
    if workings is None:
        return Fit(judgement, run.versions)
    effects = contribution_of(draws.values, problem.posterior.marginals, workings)
    # Weighing the prior wrongly moves each fit its own way, which cancels under the labels.
    pull = (prior.mean - problem.posterior.mean) / problem.posterior.sd
    unit = pull / (np.linalg.norm(pull) or 1)
    shifts, variances = np.array([effects.tested[Kind.LOCATION, label] for label in prior.labels]).T
    effects.tested[Kind.JOINT_LOCATION, "toward the prior"] = unit @ shifts, unit**2 @ variances
    too_coarse = bool(judgement.doubts) and judgement.draws_to_try is None
    informative = not (too_coarse or still_chains(draws.values))
    return Fit(judgement, run.versions, effects, _ranks(truth, draws.values, rng), informative)


def _ranks(truth: Floats, values: Floats, rng: np.random.Generator) -> NDArray[np.int_]:
    """Rank the truth among evenly thinned draws; ties, from underflow, are broken at random."""
    rows = values.reshape(-1, len(truth))
    kept = rows[np.linspace(0, len(rows) - 1, min(MOST_RANKED, len(rows))).astype(int)]
    return rng.integers((kept < truth).sum(axis=0), (kept <= truth).sum(axis=0), endpoint=True)
