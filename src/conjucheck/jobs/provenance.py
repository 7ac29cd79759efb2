"""What a verdict on a solved model must add: where the draws came from, and what was left out."""

from dataclasses import replace

from conjucheck.base import vocabulary
from conjucheck.base.errors import listing
from conjucheck.core.abilities import KnowsItsDraws, solution_of
from conjucheck.core.draws import Draws
from conjucheck.core.findings import Finding, Kind, Unit
from conjucheck.core.problem import Problem
from conjucheck.results.judgement import Judgement, Verdict

_AGREES = "The log densities that came with the draws are those of this model and these data."
_EXCUSE = (
    "Nothing else contradicts them. If they are from another parameterisation on purpose, leave "
    "their log density out."
)


def with_provenance(
    judgement: Judgement, draws: Draws, problem: Problem
) -> tuple[Judgement, tuple[str, ...]]:
    """Lead with log densities that are not the model's, which forbid a pass. Also return notes."""
    if derived := getattr(problem, "derived", ()) if solution_of(problem) else ():
        sentence = f"{vocabulary.ONLY_PARAMETERS} Any draws of {listing(derived)} were not."
        judgement = replace(judgement, not_judged=(*judgement.not_judged, sentence))
    if draws.log_densities is None or not isinstance(problem, KnowsItsDraws):
        return judgement, ()
    gap = problem.mismatch(draws.values, draws.log_densities)
    if gap is None:
        return judgement, ()
    if not gap:
        return judgement, (_AGREES,)
    text = f"their log densities differ from the model's by about {gap:.2g}, beyond a constant"
    p_value = judgement.p_value
    finding = Finding.about(Kind.OTHER_MODEL, "the draws", p_value, text, gap, Unit.LOG_DENSITY)
    judgement = replace(judgement, findings=(finding, *judgement.findings))
    if judgement.verdict == Verdict.FAIL:
        return judgement, ()
    doubts = (f"{finding.text}. {_EXCUSE}", *judgement.doubts)
    return replace(
        judgement, verdict=Verdict.INCONCLUSIVE, doubts=doubts, rules_out=None, draws_to_try=None
    ), ()
