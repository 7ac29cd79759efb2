"""Name the likely cause of a fail: offer only explanations that the draws fit."""

import numpy as np

from conjucheck.checks.verdict import assess
from conjucheck.problems.dirichlet_multinomial import DirichletMultinomial
from conjucheck.problems.dirichlet_target import DirichletTarget
from conjucheck.problems.suspects import suspects
from conjucheck.result import Cause, Judgement, Verdict
from conjucheck.target import Floats, Target

# An explanation must pass at the first level, and what it blames must fail at the second.
_FITS, _GUILTY = 0.002, 1e-5
_WARM_UP_SHARES = (0.1, 0.25, 0.55)


def likely_causes(
    values: Floats, target: Target, judgement: Judgement, problem: DirichletMultinomial | None
) -> tuple[Cause, ...]:
    """Return the explanations that fit a run, if it failed."""
    kinds = {finding.kind for finding in judgement.findings}
    if judgement.verdict != Verdict.FAIL or "invalid draws" in kinds:
        return ()
    causes = {}
    if "repeated chain" in kinds:
        text = "A chain repeats another: did they get the same seed?"
        causes["repeated-chain"] = Cause("repeated-chain", text)
    # To explain a fail, the draws must fit far better than they fit the exact posterior.
    level = min(max(_FITS, 30 * judgement.p_value), 0.2)
    for cause, law in suspects(problem, values) if problem else ():
        if cause.name not in causes and _fits(values, DirichletTarget(law), level):
            causes[cause.name] = cause
    if not causes and (partial := _warm_up(values, target) or _stray_chain(values, target)):
        return (partial,)
    return tuple(causes.values())


def _fits(values: Floats, target: Target, level: float = _FITS) -> bool:
    return assess(values, target, level).judgement.verdict == Verdict.PASS


def _guilty(values: Floats, target: Target) -> bool:
    return assess(values, target, _GUILTY).judgement.verdict == Verdict.FAIL


def _warm_up(values: Floats, target: Target) -> Cause | None:
    for share in _WARM_UP_SHARES:
        cut = int(share * values.shape[1])
        if cut and _guilty(values[:, :cut], target) and _fits(values[:, cut:], target):
            text = (
                f"The draws are right without the first {cut:,} of each chain: is warm-up left in?"
            )
            return Cause("warm-up-left-in", text)
    return None


def _stray_chain(values: Floats, target: Target) -> Cause | None:
    if len(values) < 2:
        return None
    scores = target.scores(values).marginal
    oddness = np.maximum(np.abs(scores.mean(axis=2)), np.abs(scores.std(axis=2) - 1)).max(axis=0)
    chain = int(oddness.argmax())
    if _guilty(values[chain : chain + 1], target) and _fits(np.delete(values, chain, 0), target):
        text = f"The draws are right without chain {chain}: did it get stuck or start badly?"
        return Cause("stray-chain", text)
    return None
