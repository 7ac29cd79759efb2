"""All that a job found, as its report reads it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from conjucheck.base.arrays import Floats, Series
from conjucheck.base.documents import Document
from conjucheck.core.abilities import Overview
from conjucheck.core.draws import Draws
from conjucheck.core.findings import Cause
from conjucheck.core.problem import Problem
from conjucheck.results.judgement import ErrorEstimate, Judged, Judgement, Verdict
from conjucheck.results.records import Answer, Diagnostics, ModelCheck, PooledEffect, Row, Run


@dataclass(frozen=True, eq=False, repr=False)
class _Outcome(Judged):
    judgement: Judgement

    @property
    def verdict(self) -> Verdict:
        """One of "pass", "fail" and "inconclusive"."""
        return self.judgement.verdict


@dataclass(frozen=True, eq=False, repr=False)
class CheckOutcome(_Outcome):
    """One run's judgement and evidence.

    `scores` is None for draws that are not valid. `related_scores` holds the two joint scores that
    the worst finding is about, if it is one of dependence.
    """

    rows: tuple[Row, ...]
    errors: tuple[ErrorEstimate, ...]
    diagnostics: Diagnostics
    causes: tuple[Cause, ...]
    ci_prob: float
    notes: tuple[str, ...]
    sampled: Draws
    scores: Series | None
    related_scores: Mapping[str, Series]
    problem: Problem
    run: Run | None
    model_check: ModelCheck | None
    answers: tuple[Answer, ...]

    @property
    def basis(self) -> str:
        """What the draws were judged by: the "exact" posterior, or "conditional" distributions."""
        return "exact" if self.problem.posterior.is_known else "conditional"


@dataclass(frozen=True, eq=False, repr=False)
class CalibrationOutcome(_Outcome):
    """One judgement over many simulated data sets. `names` is as in `Draws`."""

    fits: Mapping[str, int]
    effects: tuple[PooledEffect, ...]
    ranks: NDArray[np.int16]
    likelihood_ranks: NDArray[np.int16] | None
    max_rank: int
    problem: Problem
    sampler: str
    seed: int
    settings: Document
    versions: Mapping[str, str]
    sizes: tuple[tuple[int, ...], ...]
    interrupted: bool
    names: Mapping[str, str] = field(default_factory=dict)

    @property
    def complete_ranks(self) -> NDArray[np.int16]:
        """The ranks of the fits that gave any."""
        return self.ranks[self.ranks[:, 0] >= 0]


@dataclass(frozen=True, eq=False, repr=False)
class ExactOutcome:
    """An exact posterior's figures: each column's moments, median, mode and intervals."""

    problem: Problem
    ci_prob: float
    figures: Mapping[str, Floats]
    overview: Overview
    answers: tuple[Answer, ...]
    notes: tuple[str, ...]
