"""Slow, plain versions of the mathematics in mpmath, which share no code with the package."""

import mpmath

mp = mpmath.mp.clone()
mp.dps = 70


def precise(values):
    return [mp.mpf(float(value)) for value in values]


def expit(t):
    return 1 / (1 + mp.exp(-t))


def logit(x):
    return mp.log(x) - mp.log1p(-mp.mpf(x))


def log_beta(shapes):
    return mp.fsum(map(mp.loggamma, shapes)) - mp.loggamma(mp.fsum(shapes))


def logit_density(a, b):
    """The density of the logit of a Beta variable."""
    a, b = mp.mpf(a), mp.mpf(b)
    constant = log_beta([a, b])
    return lambda t: mp.exp(a * t - (a + b) * mp.log1p(mp.exp(t)) - constant)


def beta_tails(a, b, t):
    """The probabilities below and above expit(t)."""
    a, b, t = mp.mpf(a), mp.mpf(b), mp.mpf(t)
    if min(a, b) > 5000:
        return _tails_by_quadrature(a, b, t)
    if t > 0:
        return beta_tails(b, a, -t)[::-1]
    x = expit(t)
    if (a + b) * x > a + 8 * mp.sqrt(a) + 40:
        return _tails_by_quadrature(a, b, t)
    term = total = mp.one
    k = 0
    while term > total * mp.eps:
        term *= (a + b + k) / (a + 1 + k) * x
        total += term
        k += 1
    below = total * logit_density(a, b)(t) / a
    return below, 1 - below


def _tails_by_quadrature(a, b, t):
    x = expit(t)
    slope = a - (a + b) * x
    step = (-1 if slope > 0 else 1) / (abs(slope) + mp.sqrt((a + b) * x * (1 - x)))
    density = logit_density(a, b)
    height = density(t)
    rule = mpmath.calculus.quadrature.GaussLegendre(mp).get_nodes
    area = mp.fsum(
        weight * density(t + step * u) / height
        for low, high in [(0, 4), (4, 14), (14, 50)]
        for u, weight in rule(low, high, 4, mp.prec)
    )
    tail = area * height * abs(step)
    return (tail, 1 - tail) if slope > 0 else (1 - tail, tail)


def beta_cdf(a, b, x):
    return beta_tails(a, b, logit(x))[0] if 0 < x < 1 else mp.mpf(int(x >= 1))


def normal_score(a, b, t):
    below, above = beta_tails(a, b, t)
    log_tail = mp.log(min(below, above))
    z = -mp.sqrt(-2 * log_tail)
    for _ in range(10):
        z -= (mp.log(mp.ncdf(z)) - log_tail) * mp.ncdf(z) / mp.npdf(z)
    return float(z if below < above else -z)


def log_evidence(alpha, counts, ordered=False):
    alpha, counts = precise(alpha), precise(counts)
    value = log_beta([a + y for a, y in zip(alpha, counts, strict=True)]) - log_beta(alpha)
    return value if ordered else value + log_coefficient(counts)


def log_coefficient(counts):
    counts = precise(counts)
    return mp.loggamma(mp.fsum(counts) + 1) - mp.fsum(mp.loggamma(y + 1) for y in counts)


def prob_largest_whole(shapes):
    """For whole shapes a gamma CDF is 1 - exp(-x) * polynomial, so this is a finite sum."""
    results = []
    for i, own in enumerate(shapes):
        # The coefficient of x ** power * exp(-rate * x), by (rate, power).
        terms = {(1, own - 1): 1 / mp.factorial(own - 1)}
        for other in shapes[:i] + shapes[i + 1 :]:
            for (rate, power), coefficient in list(terms.items()):
                for k in range(other):
                    key = rate + 1, power + k
                    terms[key] = terms.get(key, 0) - coefficient / mp.factorial(k)
        results.append(
            mp.fsum(c * mp.factorial(n) / mp.mpf(r) ** (n + 1) for (r, n), c in terms.items())
        )
    return [float(result) for result in results]


def difference_cdf(first, second, rest, x):
    """Condition on the second share: the first is then a Beta part of what remains.

    The package splits the shares differently. This needs x >= 0 and moderate shapes.
    """
    with mp.workdps(20):
        a, b, c, x = precise([first, second, rest, x])
        density = logit_density(b, a + c)
        top = logit((1 - x) / 2)

        def above(t):
            share = expit(t)
            if share + x < 0.25:
                needed = (share + x) / (1 - share)
                return density(t) * (1 - mp.betainc(a, c, 0, needed, regularized=True))
            room = max(1 - 2 * share - x, 0) / (1 - share)
            return density(t) * mp.betainc(c, a, 0, room, regularized=True)

        steps = [1e6, 1e5, 1e4, 1e3, 200, 80, 65, 50, 20, 8, 4, 2, 1, 0.5, 0]
        return float(1 - mp.quad(above, [top - step for step in steps]))


def beta_binomial(a, b, m, k):
    return mp.exp(log_evidence([a, b], [k, m - k]))
