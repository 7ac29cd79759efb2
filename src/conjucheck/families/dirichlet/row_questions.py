"""Questions about one list of counts: each exact answer, and how draws would estimate it."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

import numpy as np
from scipy.special import bdtr, gammaln, xlogy

from conjucheck.analytic import Beta, make_prior
from conjucheck.analytic.comparisons.contrast import Contrast
from conjucheck.base.arrays import Floats
from conjucheck.base.errors import listing
from conjucheck.core.questions import Place, Question, bayes_factor
from conjucheck.families.dirichlet.fixed_shares import EQUAL, parse_shares
from conjucheck.families.dirichlet.shares import Row, Share
from conjucheck.inputs.categories import counts_for
from conjucheck.report.wording import percent


def summaries(
    name: str,
    dist: Beta | Contrast,
    series: Callable[[Floats], Floats],
    ci_prob: float,
    place: Place,
) -> Iterator[Question]:
    """Ask for the mean, the sd and the interval of a quantity."""
    mean, sd = float(dist.mean), float(dist.sd)
    at = partial(Place, place.table, place.row)
    missing = "mean and no sd" if math.isinf(mean) else "sd"
    note = (
        f"{name} has no {missing}: the denominator is too often near 0." if math.isinf(sd) else ""
    )
    # Without a variance, an average of draws has no Monte Carlo error to go by.
    yield Question(f"{name}: mean", mean, None if note else series, "mean", note, at("mean"))
    yield Question(f"{name}: sd", sd, None if note else series, "sd", note, at("sd"))
    levels = (1 - ci_prob) / 2, (1 + ci_prob) / 2
    for end, value, level in zip(("low", "high"), dist.eti(ci_prob), levels, strict=True):
        column = f"{percent(ci_prob)} ETI {end}"
        yield Question(f"{name}: {column}", float(value), series, level, place=at(column))


def sums(row: Row, named: Mapping[str, Sequence[str]], ci_prob: float) -> Iterator[Question]:
    """Ask for each named sum of shares."""
    for name, members in named.items():
        share = Share(row, name, members)
        place = Place("Sums of shares", name)
        yield from summaries(name, share.posterior, share.draws, ci_prob, place)


def largest(row: Row) -> Iterator[Question]:
    """Ask how likely each category is to be the largest."""

    def is_largest(index: int, values: Floats) -> Floats:
        return row.draws(values).argmax(axis=2) == index

    for index, p in enumerate(row.posterior.prob_largest().tolist()):
        label = row.prior.labels[index]
        series = partial(is_largest, index)
        place = Place("Which category has the largest share?", label, "probability", True)
        yield Question(f"P({label} is largest)", p, series, "probability", place=place)


def next_answers(row: Row, m: int, ci_prob: float) -> Iterator[Question]:
    """Ask for each category's count among the next `m` answers."""

    def count(share: Share, values: Floats) -> Floats:
        return m * share.draws(values)

    def inside(share: Share, low: int, high: int, values: Floats) -> Floats:
        p = np.minimum(share.draws(values), 1)
        return bdtr(high, predictive.m, p) - (bdtr(low - 1, predictive.m, p) if low else 0)

    predictive = row.posterior.predictive(m)
    interval = f"{percent(ci_prob)} interval"
    ends, masses = predictive.interval_with_probability(ci_prob)
    figures = (each.tolist() for each in (predictive.mean, predictive.sd, ends, masses))
    for label, mean, sd, (low, high), mass in zip(row.prior.labels, *figures, strict=True):
        name = f"{label} in the next {m:,}"
        share = Share(row, label, [label])
        at = partial(Place, f"Predicted counts in the next {m:,} answers", label)
        yield Question(f"{name}: mean", mean, partial(count, share), place=at("mean"))
        yield Question(f"{name}: sd", sd, place=at("sd"))
        yield Question(f"{name}: {interval} low", low, place=at(interval))
        yield Question(f"{name}: {interval} high", high, place=at(interval))
        series = partial(inside, share, low, high)
        place = at("P(in interval)", True)
        yield Question(f"{name}: P({low:,} to {high:,})", mass, series, place=place)


def next_counts(row: Row, counts: object) -> Iterator[Question]:
    """Ask how likely the next answers are to have exactly these counts."""
    future = counts_for(counts, row.prior.labels)
    ways = gammaln(future.sum() + 1) - gammaln(future + 1).sum()
    total = f"{future.sum():,.0f}"
    each = listing(future.astype(int).tolist())
    yield Question(
        f"P(the next {total} are {each})",
        math.exp(row.posterior.log_evidence(future)),
        lambda values: np.exp(ways + xlogy(future, row.draws(values)).sum(axis=2)),
        place=Place(
            f"Will the next {total} answers have the counts {each}?", "", "probability", True
        ),
    )


def against_shares(row: Row, shares: object) -> Iterator[Question]:
    """Ask for the Bayes factor of the prior against fixed shares."""
    shares = parse_shares(shares) if isinstance(shares, str) else shares
    if shares is EQUAL:
        shares = np.full(len(row.prior), 1 / len(row.prior))
    note = "A Bayes factor above 1 favours this prior over the fixed shares."
    return bayes_factor("the fixed shares", row.prior.log_bayes_factor(row.counts, shares), note)


def against_prior(row: Row, prior: object) -> Iterator[Question]:
    """Ask for the Bayes factor of the prior against another."""
    log_factor = row.prior.log_bayes_factor(row.counts, make_prior(prior, row.prior.labels))
    note = "A Bayes factor above 1 favours this prior over the other."
    return bayes_factor("the other prior", log_factor, note)


def prior_sizes(row: Row, sizes: Sequence[float], ci_prob: float) -> Iterator[Question]:
    """Ask how the posterior moves with the prior sample size."""
    columns = "mean", "sd", f"{percent(ci_prob)} ETI low", f"{percent(ci_prob)} ETI high"
    for size in sizes:
        dist = row.prior.with_size(size).update(row.counts)
        figures = np.column_stack([dist.mean, dist.sd, dist.eti(ci_prob)]).tolist()
        for label, values in zip(dist.labels, figures, strict=True):
            name = f"{label} at prior size {size:g}"
            for column, value in zip(columns, values, strict=True):
                place = Place("The posterior at other prior sample sizes", name, column)
                yield Question(f"{name}: {column}", value, place=place)


def weights(row: Row) -> Iterator[Question]:
    """Ask for each posterior mean as a weighted average of prior mean and observed share."""
    parts = row.prior.shrinkage(row.counts)
    note = "The posterior mean is weight x prior mean + (1 - weight) x observed share."
    place = Place("The weight of the prior in the posterior mean", "", "weight")
    yield Question("weight of the prior", parts.prior_weight, note=note, place=place)
    for index, label in enumerate(row.prior.labels):
        for column, values, series in (
            ("prior mean", parts.prior_mean, None),
            ("observed share", parts.observed_share, None),
            ("posterior mean", parts.posterior_mean, Share(row, label, [label]).draws),
        ):
            place = Place("The posterior mean as a weighted average", label, column)
            yield Question(f"{label}: {column}", float(values[index]), series, place=place)
