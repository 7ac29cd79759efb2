"""Questions about the posterior: each exact answer, and how draws would estimate it."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from numbers import Number
from typing import Any

import numpy as np
from scipy.special import bdtr, gammaln, xlogy

from conjucheck.analytic import Beta, Dirichlet, make_prior
from conjucheck.analytic.counts import counts_for
from conjucheck.core.arrays import Floats
from conjucheck.core.errors import InputError, listing
from conjucheck.core.records import Question


def posed(
    prior: Dirichlet, counts: np.ndarray, asked: Mapping[str, Any], ci_prob: float
) -> Iterator[Question]:
    """Yield the questions that were asked, by the keywords of `conjucheck.ask`."""
    posing = Questions(prior, counts, asked.get("groups", {}), ci_prob)
    yield from posing.sums()
    yield from posing.largest() if "largest" in asked else ()
    for name in ("exceeds", "difference", "ratio"):
        for pair in _pairs(asked.get(name, ())):
            yield from getattr(posing, name)(*pair)
    if "predict" in asked:
        is_number = isinstance(asked["predict"], Number)
        yield from (posing.next_answers if is_number else posing.next_counts)(asked["predict"])
    for name in ("against_shares", "against_prior", "prior_sizes"):
        yield from getattr(posing, name)(asked[name]) if name in asked else ()
    yield from posing.weights() if "weights" in asked else ()


def _pairs(given: Any) -> Iterator[Sequence[object]]:
    for pair in [given] if len(given) and isinstance(given[0], str) else given:
        if isinstance(pair, str) or not isinstance(pair, Sequence) or len(pair) != 2:
            raise InputError(f"{pair!r} is not a pair. Give two names, such as ('yes', 'no').")
        yield pair


class Questions:
    """Poses questions about one posterior, whose categories or named groups they refer to."""

    def __init__(
        self,
        prior: Dirichlet,
        counts: np.ndarray,
        groups: Mapping[str, Sequence[str]],
        ci_prob: float,
    ) -> None:
        self.prior, self.counts, self.dist, self.ci_prob = (
            prior,
            counts,
            prior.update(counts),
            ci_prob,
        )
        if taken := [name for name in groups if name in prior.labels]:
            raise InputError(f"The group {listing(taken)} has a category's name. Choose another.")
        self.groups = dict(groups)

    def sums(self) -> Iterator[Question]:
        """Ask for each group's share."""
        for name, members in self.groups.items():
            yield from self._summaries(name, self.dist.sum_of(members), self._share(name))

    def largest(self) -> Iterator[Question]:
        """Ask how likely each category is to be the largest."""
        for index, (label, p) in enumerate(
            zip(self.dist.labels, self.dist.prob_largest(), strict=True)
        ):
            series = _bound(lambda x, index: x.argmax(axis=2) == index, index)
            yield Question(f"P({label} is largest)", float(p), series, "probability")

    def exceeds(self, first: str, second: str | float) -> Iterator[Question]:
        """Ask how likely a share is to exceed another, or a threshold."""
        one = self._share(first)
        if isinstance(second, str):
            exact = self.dist.prob_greater(self._members(first), self._members(second))
            other = self._share(second)
            yield Question(
                f"P({first} > {second})", exact, lambda x: one(x) > other(x), "probability"
            )
        elif 0 <= second <= 1:
            exact = float(self.dist.sum_of(self._members(first)).sf(second))
            yield Question(
                f"P({first} > {second})", exact, lambda x: one(x) > second, "probability"
            )
        else:
            raise InputError(f"The threshold is {second!r}. Give a share from 0 to 1.")

    def difference(self, first: str, second: str) -> Iterator[Question]:
        """Ask for the difference of two shares."""
        dist = self.dist.difference(self._members(first), self._members(second))
        one, other = self._share(first), self._share(second)
        return self._summaries(f"{first} - {second}", dist, lambda x: one(x) - other(x))

    def ratio(self, first: str, second: str) -> Iterator[Question]:
        """Ask for the ratio of two shares."""
        dist = self.dist.ratio(self._members(first), self._members(second))
        one, other = self._share(first), self._share(second)
        return self._summaries(f"{first} / {second}", dist, lambda x: one(x) / other(x))

    def next_answers(self, m: int) -> Iterator[Question]:
        """Ask for each category's count among the next `m` answers."""
        predictive = self.dist.predictive(m)
        intervals, masses = predictive.interval_with_probability(self.ci_prob)
        for label, mean, sd, (low, high), mass in zip(
            self.dist.labels,
            predictive.mean,
            predictive.sd,
            intervals.tolist(),
            masses,
            strict=True,
        ):
            name, share = f"{label} in the next {m:,}", self._share(label)
            yield Question(f"{name}: mean", float(mean), _bound(lambda x, f: m * f(x), share))
            yield Question(f"{name}: sd", float(sd))
            yield Question(f"{name}: {self._level} interval low", low)
            yield Question(f"{name}: {self._level} interval high", high)
            yield Question(
                f"{name}: P({low:,} to {high:,})",
                float(mass),
                _bound(lambda x, f, *ends: _binomial_mass(m, f(x), *ends), share, low, high),
            )

    def next_counts(self, counts: Any) -> Iterator[Question]:
        """Ask how likely the next answers are to have exactly these counts."""
        future = counts_for(counts, self.dist.labels)
        ways = gammaln(future.sum() + 1) - gammaln(future + 1).sum()
        yield Question(
            f"P(the next {future.sum():,.0f} are {_numbers(future)})",
            math.exp(self.dist.log_evidence(future)),
            lambda x: np.exp(ways + xlogy(future, x).sum(axis=2)),
        )

    def against_shares(self, shares: Any) -> Iterator[Question]:
        """Ask for the Bayes factor of the prior over fixed shares."""
        return self._bayes_factor("the fixed shares", shares)

    def against_prior(self, prior: Any) -> Iterator[Question]:
        """Ask for the Bayes factor of the prior over another."""
        return self._bayes_factor("the other prior", make_prior(prior, self.dist.labels))

    def prior_sizes(self, sizes: Sequence[float]) -> Iterator[Question]:
        """Ask how the posterior moves with the prior sample size."""
        for size in sizes:
            dist: Dirichlet = self.prior.with_size(size).update(self.counts)
            for label, mean, sd in zip(dist.labels, dist.mean, dist.sd, strict=True):
                yield Question(f"{label} at prior size {size:g}: mean", float(mean))
                yield Question(f"{label} at prior size {size:g}: sd", float(sd))

    def weights(self) -> Iterator[Question]:
        """Ask for each posterior mean as a weighted average of prior mean and observed share."""
        parts = self.prior.shrinkage(self.counts)
        note = "posterior mean = weight x prior mean + (1 - weight) x observed share"
        yield Question("weight of the prior", parts.prior_weight, note=note)
        for index, label in enumerate(self.dist.labels):
            yield Question(f"{label}: prior mean", float(parts.prior_mean[index]))
            yield Question(f"{label}: observed share", float(parts.observed_share[index]))
            mean = float(parts.posterior_mean[index])
            yield Question(f"{label}: posterior mean", mean, self._share(label))

    @property
    def _level(self) -> str:
        return f"{100 * self.ci_prob:g}%"

    def _members(self, name: str) -> Sequence[str]:
        members = self.groups.get(name, [name])
        return [members] if isinstance(members, str) else members

    def _share(self, name: str) -> Callable[[Floats], Floats]:
        members, labels = self._members(name), self.dist.labels
        return lambda x: x[:, :, [labels.index(label) for label in members]].sum(axis=2)

    def _summaries(self, name: str, dist: Beta | Any, series: Any) -> Iterator[Question]:
        mean, sd = float(dist.mean), float(dist.sd)
        missing = "mean and no sd" if math.isinf(mean) else "sd" if math.isinf(sd) else ""
        note = f"{name} has no {missing}: the denominator is too often near 0." if missing else ""
        # Without a variance, an average of draws has no Monte Carlo error to go by.
        yield Question(f"{name}: mean", mean, None if missing else series, note=note)
        yield Question(f"{name}: sd", sd, None if missing else series, "sd", note)
        levels = (1 - self.ci_prob) / 2, (1 + self.ci_prob) / 2
        for end, value, level in zip(("low", "high"), dist.eti(self.ci_prob), levels, strict=True):
            yield Question(f"{name}: {self._level} ETI {end}", float(value), series, level)

    def _bayes_factor(self, rival: str, against: Any) -> Iterator[Question]:
        log_factor = self.prior.log_bayes_factor(self.counts, against)
        note = "A Bayes factor above 1 favours this prior."
        if abs(log_factor) < 700:
            yield Question(f"Bayes factor against {rival}", math.exp(log_factor), note=note)
        yield Question(f"log Bayes factor against {rival}", log_factor)


def _bound(function: Callable[..., Any], *values: Any) -> Callable[[Floats], Any]:
    """Fix a loop's variables in a function of the draws."""
    return lambda draws: function(draws, *values)


def _binomial_mass(m: int, share: Floats, low: int, high: int) -> Floats:
    share = np.minimum(share, 1)
    return bdtr(high, m, share) - (bdtr(low - 1, m, share) if low else 0)


def _numbers(counts: Floats) -> str:
    return listing(counts.astype(int).tolist())
