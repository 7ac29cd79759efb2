"""Log evidence and log Bayes factors.

These are small differences between log-gamma values of up to 3e14, which floats hold only to 0.06.
So each ``log(Gamma(x))`` is split into ``x log(x) - x``, summed in 40-digit decimals, and a small
rest, for which floats suffice.
"""

import math
from collections import Counter
from decimal import Context, Decimal, localcontext
from functools import lru_cache

import numpy as np

from conjucheck.analytic.numerics.special import log_gamma_rest
from conjucheck.base.arrays import Floats

_WIDE = Context(prec=40)
_THREE_DIGITS = Context(prec=3)


def log_evidence(alpha: Floats, counts: Floats, ordered: bool) -> float:
    """Return the log probability of the counts, or of one sequence of answers that has them."""
    with localcontext(_WIDE):
        value = _log_sequence(alpha, counts)
        if not ordered:
            whole = [count + 1 for count in _decimals(counts) if count]
            value += _sum_log_gamma([sum(whole) - len(whole) + Decimal(1)]) - _sum_log_gamma(whole)
        return float(value) if counts.any() else 0.0


def log_factor_against_prior(alpha: Floats, other: Floats, counts: Floats) -> float:
    """Return the log Bayes factor of one prior against another."""
    with localcontext(_WIDE):
        return float(_log_sequence(alpha, counts) - _log_sequence(other, counts))


def log_factor_against_shares(alpha: Floats, shares: Floats, counts: Floats) -> float:
    """Return the log Bayes factor of a prior against fixed shares, rescaled to sum to 1."""
    if counts[shares == 0].any():
        return math.inf
    with localcontext(_WIDE):
        total = sum(_decimals(shares))
        pairs = zip(_decimals(counts), _decimals(shares), strict=True)
        fixed = sum(count * _log(share / total) for count, share in pairs if count)
        return float(_log_sequence(alpha, counts) - fixed)


def log_factor_against_same(alpha: Floats, table: Floats) -> float:
    """Return the log Bayes factor of separate shares for each row against shares common to all.

    Both sides are the probability of the same sequences, so no multinomial coefficient enters.
    """
    with localcontext(_WIDE):
        separate = sum((_log_sequence(alpha, row) for row in table), Decimal(0))
        return float(separate - _log_sequence(alpha, table.sum(axis=0)))


def log_negative_binomial(shape: Floats, rate: Floats, counts: Floats, exposure: Floats) -> float:
    """Return the log probability of Poisson counts whose rates have Gamma priors."""
    with localcontext(_WIDE):
        a, b, y, t = map(_decimals, (shape, rate, counts, exposure))
        value = _sum_log_gamma([first + second for first, second in zip(a, y, strict=True)])
        value -= _sum_log_gamma([*a, *(count + 1 for count in y)])
        for own, prior, count, time in zip(a, b, y, t, strict=True):
            value += own * _log(prior / (prior + time)) + count * _log(time / (prior + time))
        return float(value)


def _log_sequence(alpha: Floats, counts: Floats) -> Decimal:
    prior, answers = _decimals(alpha), _decimals(counts)
    seen = [(shape, count) for shape, count in zip(prior, answers, strict=True) if count]
    size = sum(prior, Decimal(0))
    gains = _sum_log_gamma([size, *(shape + count for shape, count in seen)])
    return gains - _sum_log_gamma([size + sum(answers), *(shape for shape, _ in seen)])


def _sum_log_gamma(values: list[Decimal]) -> Decimal:
    tally = Counter(values)
    rests = _decimals(log_gamma_rest(np.array([float(x) for x in tally])))
    terms = zip(tally.items(), rests, strict=True)
    return sum((times * (x * _log(x) - x + rest) for (x, times), rest in terms), Decimal(0))


def _log(x: Decimal) -> Decimal:
    """Step from a remembered nearby logarithm: ``Decimal.ln`` is slow for 100,000 values."""
    nearby = _THREE_DIGITS.plus(x)
    u = (x - nearby) / (x + nearby)
    u2 = u * u
    return (
        _remembered_log(nearby) + 2 * u * (315 + u2 * (105 + u2 * (63 + u2 * (45 + u2 * 35)))) / 315
    )


@lru_cache(maxsize=20_000)
def _remembered_log(x: Decimal) -> Decimal:
    return _WIDE.ln(x)


def _decimals(values: Floats) -> list[Decimal]:
    return [_WIDE.create_decimal_from_float(value) for value in values.tolist()]
