"""The pictures on the page of a check, with the one that explains the worst finding first."""

from conjucheck.base.arrays import Series
from conjucheck.base.vocabulary import Quantity
from conjucheck.core.findings import Kind
from conjucheck.core.questions import Pictures
from conjucheck.report import plots
from conjucheck.report.names import Names
from conjucheck.results.judgement import Verdict
from conjucheck.results.outcomes import CheckOutcome

_DIVERGENT = "divergent"
# A cause says more than the finding that led to it, so it is looked up first.
_EXPLAINING: dict[str, str] = {
    **dict.fromkeys(("stray-chain", "warm-up-left-in", "corrupt-draw", "repeated-chain"), "traces"),
    **dict.fromkeys((Kind.STRAY_CHAIN, Kind.REPEATED_CHAIN, Kind.OUTLIER), "traces"),
    **dict.fromkeys(("mode-missed", Kind.UNVISITED_REGION), "densities"),
    "neck-missed": "pairs",
    _DIVERGENT: "pairs",
    Kind.DEPENDENCE: "dependence",
    Verdict.INCONCLUSIVE: "traces",
}
# In exact sd. A larger error is plain in a histogram, and a smaller one only in the CDF.
_VISIBLE = 0.3


def pictures_of(
    result: CheckOutcome, worst: list[str], names: Names
) -> tuple[list[Pictures], list[Pictures]]:
    """Return the picture that explains a verdict other than a pass, and then the others."""
    if result.scores is None:
        return [], []
    is_exact = result.basis == "exact"
    shown = names.to_plot(worst)
    pairs = names.to_plot(pair_labels(result, worst))
    if is_exact:
        found = _pictures(result, shown, pairs, _related(result, names))
    else:
        found = _conditional_pictures(result, shown, pairs)
    judgement = result.judgement
    if judgement.verdict == Verdict.PASS:
        return [], list(found.values())
    clues = [cause.name for cause in result.causes]
    if judgement.verdict == Verdict.INCONCLUSIVE and _has_marks(result):
        clues.append(_DIVERGENT)
    clues.append(
        judgement.findings[0].kind if judgement.verdict == Verdict.FAIL else judgement.verdict
    )
    is_large = any(abs(each.error) > _VISIBLE for each in result.errors)
    usual = "densities" if is_large else "cdf"
    known = (_EXPLAINING[clue] for clue in clues if _EXPLAINING.get(clue) in found)
    return [found.pop(next(known, usual if is_exact else "errors"))], list(found.values())


def pair_labels(result: CheckOutcome, worst: list[str]) -> list[str]:
    """Return up to three columns to draw against each other, of different variables if possible."""
    posterior = result.problem.posterior
    order = [*worst, *posterior.labels]
    owners = {own: each.name for each in posterior.variables for own in each.labels}
    # A scalar, such as a scale, is what shapes a funnel.
    scalars = [each.name for each in posterior.variables if not each.shape]
    leaders = {owners.get(label): label for label in reversed(order)}
    ranked = sorted(leaders.values(), key=order.index) if len(leaders) > 1 else []
    return list(dict.fromkeys([*order[:1], *scalars[-1:], *ranked, *order]))[:3]


def _related(result: CheckOutcome, names: Names) -> dict[str, Series]:
    return {
        Quantity(name, names.quantity(name)): own for name, own in result.related_scores.items()
    }


def _has_marks(result: CheckOutcome) -> bool:
    flags = result.sampled.divergent
    return flags is not None and bool(flags.any())


def _on_divergences(result: CheckOutcome) -> str:
    """Return a sentence on the marks of a pair plot, or on why it has none."""
    if _has_marks(result):
        return " Rings mark divergent draws, which tend to gather where the sampler has trouble."
    if result.diagnostics.divergences and result.sampled.divergent is None:
        return " Divergent draws are not marked, because it is not known which they are."
    return ""


def _conditional_pictures(
    result: CheckOutcome, worst: list[str], pairs: list[str]
) -> dict[str, Pictures]:
    posterior = result.problem.posterior
    values = result.sampled.values
    scores = result.scores
    assert scores is not None
    return {
        "errors": Pictures(
            "The error of each parameter",
            "Each dot is a parameter. Those of a correct sampler form a round cloud, with about "
            "99 in 100 inside the circle.",
            lambda: [plots.plot_errors(result.rows, worst[:3])],
        ),
        "pairs": Pictures(
            "The draws in pairs",
            "A cloud that narrows to a point and then stops short is a funnel whose neck the "
            f"chains did not enter.{_on_divergences(result)}",
            lambda: [plots.plot_pairs(posterior, pairs, values, result.sampled.divergent)],
        ),
        "traces": Pictures(
            "The path of each chain",
            "Every chain should wander quickly over the same range from its first draw on. Two "
            "chains should never follow the same path.",
            lambda: [plots.plot_traces(posterior, worst[:4], values, scores)],
        ),
    }


def _pictures(
    result: CheckOutcome, worst: list[str], pairs: list[str], related: dict[str, Series]
) -> dict[str, Pictures]:
    posterior = result.problem.posterior
    values = result.sampled.values
    scores = result.scores
    assert scores is not None
    every = posterior.labels
    found = {
        "densities": Pictures(
            "The draws under the exact density",
            "The bars are the draws. They should follow the solid line, which is the exact "
            "posterior.",
            lambda: [plots.plot_densities(result.problem, worst[:6], values)],
        ),
        "intervals": Pictures(
            "Means and intervals",
            "Each sampled mean and interval should line up with the exact one above it. The unit "
            "is each parameter's own exact standard deviation.",
            lambda: [plots.plot_intervals(result.rows, every, worst, result.ci_prob)],
        ),
        "cdf": Pictures(
            "The sampled CDF minus the exact one",
            "A correct sampler's line stays inside the band in about 99 plots of 100. The band "
            "allows for autocorrelation. A hump means a shift, and an S-shape means a wrong "
            "spread.",
            lambda: [plots.plot_cdf_error(scores, every, worst[:6])],
        ),
        "pairs": Pictures(
            "The draws over exact draws",
            "The dots should cover the crosses. Where there are only crosses, the chains missed a "
            f"part of the posterior.{_on_divergences(result)}",
            lambda: [plots.plot_pairs(posterior, pairs, values, result.sampled.divergent)],
        ),
        "dependence": Pictures(
            "Two quantities that should be independent",
            "The dots should form the same round cloud as the crosses. A tilt, a cross shape or a "
            "ring shows that the joint distribution is wrong, even if every marginal is right.",
            lambda: [plots.plot_joint_scores(related)],
        ),
        "traces": Pictures(
            "The path of each chain",
            "Every chain should wander quickly over the grey band from its first draw on, and "
            "leave it for about one draw in twenty. Two chains should never follow the same path.",
            lambda: [plots.plot_traces(posterior, worst[:4], values, scores)],
        ),
        "autocorrelation": Pictures(
            "Autocorrelation",
            "This is the correlation between draws that are so many steps apart. The sooner it "
            "falls to 0, the more each draw is worth.",
            lambda: [plots.plot_autocorrelation(scores, every, worst[:4])],
        ),
        "convergence": Pictures(
            "The error against the number of draws",
            "A correct sampler's error keeps falling, parallel to the 1/√n line. A line that "
            "levels off is a bias, which more draws will not remove.",
            lambda: [plots.plot_convergence(scores)],
        ),
    }
    if len(every) < 2:
        del found["pairs"]
    if not result.related_scores:
        del found["dependence"]
    return found
