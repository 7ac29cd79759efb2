"""What exact draws must bear out: the stated figures, the regions and the answers."""

from contextlib import suppress

import numpy as np

from conjucheck.base.arrays import Floats
from conjucheck.base.errors import InputError, UnsupportedError
from conjucheck.core.abilities import AnswersQuestions, HasRegions, require
from conjucheck.core.faults import MissedRegion
from conjucheck.core.posterior import Posterior
from conjucheck.core.problem import Problem
from conjucheck.core.variables import join, split
from conjucheck.jobs.asking import ask
from conjucheck.jobs.checking import check
from conjucheck.results.judgement import Verdict
from conjucheck.results.records import Answer

# The seed is fixed, and each statistical check fails a right family about this often.
LEVEL = 1e-6
_MOST_MCSE = 6
# Sizes that find a mean 0.05 sd off, in about a second.
CHAINS = 4
_DRAWS = 5000
_MOST_VALUES = 1_000_000
# An event that is seen so few times is far from normal, and its MCSE says nothing.
_FEW_EVENTS = 10


def chain_length(posterior: Posterior) -> int:
    """Return how many draws per chain a statistical check takes."""
    return max(min(_DRAWS, _MOST_VALUES // len(posterior.labels)), 500)


def exact_values(posterior: Posterior, rng: np.random.Generator, chains: int = CHAINS) -> Floats:
    """Return exact draws, in the shape (chain, draw, column)."""
    return join(posterior.draw((chains, chain_length(posterior)), rng), posterior.variables)


def check_draws(problem: Problem, rng: np.random.Generator) -> str:
    """Exact draws must pass, and have the stated moments and intervals."""
    posterior = problem.posterior
    length = chain_length(posterior)
    result = check(posterior.draw((CHAINS, length), rng), problem, false_alarm=LEVEL)
    if result.verdict != Verdict.PASS:
        return f"its own exact draws do not pass.\n{result}"
    # The verdict rests on the scores, and the figures in reports on the marginals. Under heavy
    # tails, errors of moments are too far from normal to count.
    light = np.repeat(posterior.marginals.excess_kurtosis < length / 10, 6)
    for row, is_light in zip(result.rows, light, strict=True):
        if abs(row.error) > _MOST_MCSE and (is_light or row.statistic.startswith("eti")):
            return (
                f"the {row.statistic} of {row.quantity} is given as {row.exact:.6g}, but exact "
                f"draws have {row.sampled:.6g}."
            )
    return ""


def check_missed_regions(problem: Problem, rng: np.random.Generator) -> str:
    """Exact draws must miss no region, unless it is so small that they can by chance."""
    if not isinstance(problem, HasRegions):
        raise UnsupportedError("It knows no regions.")
    values = exact_values(problem.posterior, rng)
    for cause in problem.missed_regions(values):
        if not isinstance(cause, MissedRegion) or (1 - cause.mass) ** values[..., 0].size < LEVEL:
            return f"it says of exact draws: {cause.text}"
    return ""


def check_questions(problem: Problem, rng: np.random.Generator) -> str:
    """Exact draws must estimate each exact answer that has a series."""
    require(problem, AnswersQuestions)
    values = exact_values(problem.posterior, rng)
    answers = [answer for answer in _answers(problem, values) if not np.isnan(answer.sampled)]
    if not answers:
        raise UnsupportedError("Draws estimate none of its answers.")
    for answer in answers:
        allowed = _MOST_MCSE * np.nan_to_num(answer.mcse, nan=np.inf)
        if 0 <= answer.exact <= 1:
            allowed += _FEW_EVENTS / values[..., 0].size
        if not abs(answer.sampled - answer.exact) <= allowed:
            return (
                f"{answer.question} is given as {answer.exact:.6g}, but exact draws have "
                f"{answer.sampled:.6g}."
            )
    return ""


def _answers(problem: Problem, values: Floats) -> list[Answer]:
    """Ask what any problem can be asked, one keyword at a time, because it may refuse some."""
    variables = problem.posterior.variables
    askings: list[dict[str, object]] = [{"largest": True}, {"predict": 10}, {"weights": True}]
    axes = list(variables[0].coords.values())
    if axes and len(axes[0]) > 1:
        category = {"category": axes[-1][0]} if len(axes) > 1 else {}
        askings += [{keyword: axes[0][:2], **category} for keyword in ("exceeds", "difference")]
    answers: list[Answer] = []
    for asked in askings:
        with suppress(InputError):
            answers += ask(problem, split(values, variables), **asked).answers  # type: ignore[arg-type]
    return answers
