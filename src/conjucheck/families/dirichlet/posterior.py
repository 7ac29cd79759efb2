"""Normal scores of draws on the simplex, under a Dirichlet."""

from itertools import batched
from typing import Any

import numpy as np
from scipy.special import digamma, polygamma

from conjucheck.analytic import Beta, Dirichlet
from conjucheck.analytic.distributions.beta_table import beta_table
from conjucheck.analytic.distributions.log_gammas import log_draws
from conjucheck.analytic.numerics.interpolation import nodes_for
from conjucheck.base.arrays import Floats, Indices, Seed, Series, Size, blocks
from conjucheck.base.errors import InputError, listing
from conjucheck.base.labels import Labels
from conjucheck.base.vocabulary import EVENNESS
from conjucheck.core.findings import Finding
from conjucheck.core.posterior import CoarseScores, Posterior, Scores, locate
from conjucheck.core.variables import Variable
from conjucheck.families.dirichlet.cells import ShareCells, before_rescaling
from conjucheck.families.family import frozen
from conjucheck.families.product import Product

# A share rounded more coarsely than this many sd would distort the ratios it takes part in.
_COARSE = 0.03
# A few times float32's precision of 1.2e-7.
_FLOAT32_SUM_ERROR = 1e-6


class DirichletPosterior(Dirichlet, Posterior):  # type: ignore[misc]  # marginals is lazy
    """A Dirichlet as the checks see it: Beta marginals, and independent stick-breaking ratios."""

    def __init__(self, alpha: Floats, labels: Labels, variable: Variable | None = None) -> None:
        super().__init__(alpha, labels)
        self.variables = (variable or Variable("theta", {"category": labels}, simplex=True),)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.alpha, self.labels, self.variables[0])

    def flaws(self, values: Floats) -> list[Finding]:
        """Say where the draws leave the simplex by more than their rounding explains."""
        if negative := locate(values < 0, "Negative values", values, self.labels):
            return negative
        sums = values.sum(axis=2)
        excess = np.abs(sums - 1) - 1e-9
        if np.any(excess > 0) and (rounding := ShareCells(values).rounding):
            # Values saved with few digits may also have been computed in float32.
            excess -= 1.2e-7 * (4 + np.sqrt(values.shape[2]))
            for chain, rows in enumerate(values):
                excess[chain] -= rounding.step(rows).sum(axis=1) / 2
        hint = ""
        if excess.max() < _FLOAT32_SUM_ERROR:
            hint = "The errors are of the size of float32's: normalise in float64, or keep float32."
        return locate(excess > 0, "Rows that do not sum to 1", sums, self.labels, hint)

    def scores(self, values: Floats) -> Scores:
        """Score each category, and each one's ratio to all those of larger shape."""
        chains, draws, count = values.shape
        values = before_rescaling(values)
        shares = values.reshape(-1, count).T
        alpha, rest = self.alpha, np.asarray(self.marginals.b)
        cells = ShareCells(values)
        steps = cells.step(self.mean) / self.sd
        logs = self._log_shares(shares, cells)
        marginal = np.empty(shares.shape, dtype=np.float32)
        table = beta_table(alpha.tobytes(), rest.tobytes(), nodes_for(chains * draws))
        log_rest_of_largest = _log_rest_of_largest(logs)
        for rows in blocks(*shares.shape):
            with np.errstate(divide="ignore", invalid="ignore"):
                others = np.where(
                    logs[rows] > -np.log(2), log_rest_of_largest, np.log1p(-np.exp(logs[rows]))
                )
            marginal[rows] = table(rows, logs[rows] - others)
        for row in np.flatnonzero(steps > _COARSE).tolist():
            marginal[row] = cells.score_within(shares, row, self.marginal(self.labels[row]))
        # Any subset of the categories, rescaled, is again a Dirichlet.
        order = np.argsort(self.alpha, kind="stable")
        fine = order[steps[order] <= _COARSE]
        joint, pull = _stick_scores(logs, fine, self.alpha[fine])
        coarse = []
        if len(fine) < count and not cells.adjusted:
            coarse.append(self._coarse_scores(logs, order, cells))
        return Scores(
            marginal.reshape(count, chains, draws),
            joint.reshape(-1, chains, draws),
            self._stick_names(fine),
            steps,
            {EVENNESS: pull},
            tuple(self.labels[row] for row in np.flatnonzero(steps > _COARSE)),
            coarse=tuple(coarse),
        )

    def _log_shares(self, shares: Floats, cells: ShareCells) -> Floats:
        alpha, rest = self.alpha[:, None], np.asarray(self.marginals.b)[:, None]
        logs = np.empty(shares.shape)
        for rows in blocks(*shares.shape):
            logs[rows] = cells.log_within(shares, rows, Beta(alpha[rows], rest[rows]))
        return logs

    def _stick_names(self, order: Indices) -> Labels:
        return tuple(f"stick-breaking share of {self.labels[row]}" for row in order[:-1])

    def _coarse_scores(self, logs: Floats, order: Indices, cells: ShareCells) -> CoarseScores:
        def rounded_alike(size: int, rng: np.random.Generator) -> Series:
            exact = cells.rounded(self.draw((1, size), rng))
            own = self._log_shares(exact[0].T, ShareCells(exact))
            return _stick_scores(own, order, self.alpha[order])[0][:, None]

        seen = _stick_scores(logs, order, self.alpha[order])[0].reshape(-1, *cells.size)
        return CoarseScores(self.labels, self._stick_names(order), seen, rounded_alike)


class DirichletRows(Product):
    """Independent Dirichlets, one for each group of a table.

    Attributes
    ----------
    alpha, mean, sd : ndarray, shape (group, category)
    """

    marginals: Beta

    def __init__(self, alpha: Floats, variable: Variable) -> None:
        names = list(batched(variable.labels, variable.shape[-1]))
        rows = [DirichletPosterior(*each) for each in zip(alpha, names, strict=True)]
        super().__init__(rows)
        self.variables = (variable,)
        self.alpha = frozen(alpha.copy())
        self.marginals = Beta(alpha.ravel(), np.ravel([row.marginals.b for row in rows]))
        self.mean = frozen(np.reshape(self.marginals.mean, alpha.shape))
        self.sd = frozen(np.reshape(self.marginals.sd, alpha.shape))

    def __getitem__(self, group: str) -> Dirichlet:
        groups, categories = self.variables[0].coords.values()
        if group not in groups:
            raise InputError(f"There is no group {group!r}. Choose from {listing(groups)}.")
        return Dirichlet(self.alpha[groups.index(group)], categories)

    def draw(self, size: Size, seed: Seed = None) -> Floats:
        """Return independent draws of shape (*size, group, category)."""
        shape = *np.atleast_1d(size), *self.variables[0].shape
        return np.exp(self.log_draw(size, seed)).reshape(shape)

    def log_draw(self, size: Size, seed: Seed = None) -> Floats:
        """Return the logs of the draws that `draw` makes from the same seed."""
        return log_draws(self.alpha, size, seed)


def _log_rest_of_largest(logs: Floats) -> Floats:
    """Sum the other shares where one passes a half: 1 minus a share near 1 has no digits left."""
    rest = np.zeros(logs.shape[1])
    dominated = np.flatnonzero(logs.max(axis=0) > -np.log(2))
    for part in blocks(len(dominated), len(logs)):
        others = logs[:, dominated[part]]
        others[others.argmax(axis=0), np.arange(others.shape[1])] = -np.inf
        rest[dominated[part]] = np.logaddexp.reduce(others)
    return rest


def _stick_scores(logs: Floats, order: np.ndarray, alpha: Floats) -> tuple[Series, Floats]:
    """Return the scores, and the direction in which they move when every shape grows by one."""
    sticks = max(len(order) - 1, 0)
    scores = np.empty((sticks, logs.shape[1]), dtype=np.float32)
    if not sticks:
        return scores, np.empty(0)
    own = alpha[:-1]
    later = np.cumsum(alpha[::-1])[::-1][1:]
    remainder = logs[order[-1]]
    table = beta_table(own.tobytes(), later.tobytes(), nodes_for(logs.shape[1]))
    for rows in reversed(blocks(*scores.shape)):
        logits = logs[order[:-1][rows]]
        for logit in logits[::-1]:
            larger = np.maximum(logit, remainder)
            logit -= remainder
            remainder = larger + np.log1p(np.exp(-np.abs(logit)))  # thrice as quick as logaddexp
        scores[rows] = table(rows, logits)
    shift = 1 / own - digamma(later + np.arange(sticks, 0, -1)) + digamma(later)
    pull = shift / np.sqrt(polygamma(1, own) + polygamma(1, later))
    length = np.linalg.norm(pull)
    return scores, pull / length if length else np.eye(1, sticks)[0]
