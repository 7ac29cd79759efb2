"""A posterior of several parameters that depend on each other, and the faults that it can show."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from conjucheck.base.arrays import MAX_SCORE, Floats, Seed, Series, Size, blocks, slices
from conjucheck.base.errors import InputError
from conjucheck.base.labels import Labels
from conjucheck.base.rounding import Rounding, noise_for
from conjucheck.core import faults
from conjucheck.core.findings import Finding
from conjucheck.core.posterior import CoarseScores, Joint, Marginals, Posterior, Scores
from conjucheck.core.problem import Problem
from conjucheck.core.variables import Variable, as_draws
from conjucheck.families.product import Product
from conjucheck.families.univariate import Univariate

FLAT_PRIOR = faults.Fault("flat-prior", "does the model leave that prior out, or make it uniform?")
# A rounding step that moves a joint score this far adds 3e-4 to its variance.
_COARSE = 0.06
# So many draws, times the root of their number, cannot move any test by a standard error.
_NEGLIGIBLE = 0.1
# Stands for a score that rounding left undefined, as of a matrix that is no longer definite.
_UNDEFINED = 2 * MAX_SCORE
_IMPROPER = "a posterior that stays proper with it"


class Dependent(Posterior):
    """Exact marginals, and a Rosenblatt transform whose scores have the `joint_names`."""

    def __init__(self, variables: Sequence[Variable], joint: Joint, joint_names: Labels) -> None:
        self.variables = tuple(variables)
        self.joint = joint
        self._joint_names = joint_names
        self.labels = tuple(label for variable in variables for label in variable.labels)

    @cached_property
    def _parts(self) -> Product:
        pairs = zip(self.variables, self.joint.marginals, strict=True)
        return Product([Univariate(*pair, independent=False) for pair in pairs], independent=False)

    @property
    def marginals(self) -> Marginals:  # type: ignore[override]
        """The exact distribution of each column."""
        return self._parts.marginals

    def draw(self, size: Size, seed: Seed = None) -> Floats | dict[str, Floats]:
        """Return independent draws by variable, or the array itself for a single variable."""
        lead = np.atleast_1d(size).tolist()
        points = self.joint.draw(int(np.prod(lead)), np.random.default_rng(seed))
        return as_draws(points.reshape(*lead, len(self.labels)), self.variables)

    @np.errstate(all="ignore")
    def log_density(self, columns: Floats, /) -> Floats:
        """Return the normalised log density at (..., column) points."""
        found = self.joint.log_density(np.reshape(columns, (-1, len(self.labels))))
        return np.where(np.isnan(found), -np.inf, found).reshape(np.shape(columns)[:-1])

    def flaws(self, values: Floats) -> list[Finding]:
        """Say where the draws leave the support by more than their rounding explains."""
        return self._parts.flaws(values)

    @np.errstate(all="ignore")
    def scores(self, values: Floats) -> Scores:
        """Score each column, and the joint distribution as far as rounding allows."""
        alone = self._marginal_scores(values)
        rng = noise_for(values)
        grid = _Grid(self.variables, values)
        joint = self._whitened(values, alone)
        moved = joint
        if self._nudges_matter(grid.is_rounded):
            moved = self._whitened(values, alone, partial(grid.nudge, rng=rng))
        coarse = _is_coarse(joint, moved)
        if coarse.sum() <= _NEGLIGIBLE * np.sqrt(coarse.size):
            # Deep in a funnel, say, a draw has too few digits. Noise is as right as its scores.
            joint[1:, coarse] = rng.standard_normal(joint[1:, coarse].shape)
            joint[joint == _UNDEFINED] = 0
            return Scores(alone.marginal, joint, self._joint_names, alone.rounding)

        @np.errstate(all="ignore")
        def rounded_alike(size: int, rng: np.random.Generator) -> Series:
            exact = grid.apply(self.joint.draw(size, rng)[None])
            return self._whitened(exact, self._marginal_scores(exact))

        return Scores(
            alone.marginal,
            joint[:0],
            (),
            alone.rounding,
            marginal_only=self.labels,
            coarse=(CoarseScores(self.labels, self._joint_names, joint, rounded_alike),),
        )

    def _nudges_matter(self, is_rounded: bool) -> bool:
        """Tell whether a draw's last digit could move its joint scores."""
        return True

    def _marginal_scores(self, values: Floats) -> Scores:
        return self._parts.scores(values)

    def _whitened(
        self, values: Floats, alone: Scores, move: Callable[[Floats], Floats] = np.asarray
    ) -> Series:
        points = values.reshape(-1, len(self.labels))
        own = alone.marginal.reshape(len(self.labels), -1).T
        joint = np.empty((len(self._joint_names), len(points)), dtype=np.float32)
        for rows in blocks(*points.shape):
            white = self.joint.whiten(move(points[rows]), own[rows].astype(float))
            white = np.clip(white, -MAX_SCORE, MAX_SCORE)
            joint[:, rows] = np.nan_to_num(white, nan=_UNDEFINED).T
        return joint.reshape(-1, *values.shape[:2])


class _Grid:
    """The rounding of each continuous variable."""

    def __init__(self, variables: Sequence[Variable], values: Floats) -> None:
        places = zip(variables, slices([each.size for each in variables]), strict=True)
        self._parts = [(at, Rounding.of(values[..., at])) for own, at in places if not own.discrete]
        self.is_rounded = any(rounding for _, rounding in self._parts)

    def nudge(self, values: Floats, rng: np.random.Generator) -> Floats:
        """Move each value by one step, up or down."""
        moved = values.copy()
        for columns, rounding in self._parts:
            own = values[..., columns]
            moved[..., columns] += rounding.step(own) * rng.choice([-1, 1], own.shape)
        return moved

    def apply(self, values: Floats) -> Floats:
        rounded = values.copy()
        for columns, rounding in self._parts:
            rounded[..., columns] = rounding.apply(values[..., columns])
        return rounded


def _is_coarse(white: Series, moved: Series) -> np.ndarray:
    """Mark the draws whose scores, or whose radius, one rounding step would move visibly."""
    steady = np.abs(moved - white) <= _COARSE + 1e-3 * np.abs(white)
    steady &= white != _UNDEFINED
    radius, other = np.linalg.norm(white, axis=0), np.linalg.norm(moved, axis=0)
    return ~(steady.all(axis=0) & (np.abs(other - radius) <= _COARSE + 1e-3 * radius))


def implied(fault: faults.Fault, formula: str, build: Callable[[], Problem]) -> faults.Fault:
    """Return a fault that turns the problem into the one that `build` makes."""
    try:
        wrong = build()
    except InputError:
        return fault.implying(formula, None, _IMPROPER)
    return fault.implying(formula, wrong.posterior, wrong=lambda: wrong)


def jacobian_faults(scale: str, tilted: Callable[[float], Posterior]) -> Iterator[faults.Fault]:
    """Yield both faults, given the posterior with the Jacobian counted so many extra times.

    Another prior can have the very same effect, so the question names that too.
    """
    for fault, extra, how in (
        (faults.JACOBIAN_DROPPED, -1, "divided"),
        (faults.JACOBIAN_DOUBLED, 1, "multiplied"),
    ):
        formula = f"the posterior {how} by the Jacobian of {scale}'s transform"
        question = f"{fault.question[:-1]}, or does the prior of {scale} differ by that factor?"
        posterior = _if_proper(partial(tilted, extra))
        yield replace(fault, question=question).implying(formula, posterior, _IMPROPER)


def flat_prior_fault(names: str, build: Callable[[], Posterior]) -> faults.Fault:
    """Return the fault of leaving out the prior of these variables, given its posterior."""
    formula = f"the posterior under a flat prior on {names}"
    return FLAT_PRIOR.implying(formula, _if_proper(build), _IMPROPER)


def _if_proper(build: Callable[[], Posterior]) -> Posterior | None:
    try:
        return build()
    except InputError:
        return None
