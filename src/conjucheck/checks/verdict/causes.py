"""Name the likely cause of a fail: offer only what fits the draws, and better than its rivals."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np
from scipy.special import stdtr

from conjucheck.base.arrays import Floats, Series
from conjucheck.base.errors import UnsupportedError
from conjucheck.base.rounding import Rounding
from conjucheck.checks.verdict.assessment import Assessment, Workings, assess
from conjucheck.checks.worth.longrun import Spectra
from conjucheck.core import faults
from conjucheck.core.abilities import HasRegions, HasTransform, faults_of, magnitude_of, require
from conjucheck.core.findings import Cause, Kind
from conjucheck.core.levels import Levels
from conjucheck.core.posterior import Posterior, Scores
from conjucheck.core.problem import Problem
from conjucheck.core.variables import split
from conjucheck.results.judgement import Verdict

# The draws must pass at this level once the cause is allowed for.
_FITS = Levels(false_alarm=0.002)
# What failed must then be no more than this many standard errors off.
_EXPLAINED = 3.0
# In chi-squared: the price of a fitted number (twice Akaike's), and a lead that settles nothing.
_PRICE = 4
_TIE = 3
# A part is blamed only if it differs from the rest at this level.
_UNLIKE = 1e-4
# A little, some, and just over the half that Stan and PyMC spend on warm-up.
_WARM_UP_SHARES = (0.1, 0.25, 0.55)
# Exact draws give a normal score this far out once in 25 million.
_FAR_SCORE = 5.5
_MOST_CORRUPT = 10
# A posterior with a mean this many standard errors from the draws' is spared the full test.
_HOPELESS = 6
# An error of this size in the log density, or this much mass out of reach, can show in a run.
_VISIBLE_NOISE, _VISIBLE_MASS = 0.1, 0.005


def likely_causes(values: Floats, problem: Problem, assessment: Assessment) -> tuple[Cause, ...]:
    """Return the best explanation of a fail, and any that the draws cannot tell from it.

    The family's own faults say the most, so they go first, and bare descriptions last. An
    inconclusive run is told only of the regions that it missed.
    """
    judgement, workings = assessment.judgement, assessment.workings
    if judgement.verdict == Verdict.PASS or workings is None:
        return ()
    if judgement.verdict == Verdict.INCONCLUSIVE:
        return _missed_regions(values, problem)
    kinds = {finding.kind for finding in judgement.findings}
    if kinds <= {Kind.WRONG_MODEL, Kind.WRONG_SUMMARY} or Kind.STILL_VARIABLE in kinds:
        return ()
    if Kind.REPEATED_CHAIN in kinds:
        return (faults.REPEATED_CHAIN.cause("A chain repeats another"),)
    if found := _best_fitting(values, assessment, faults_of(problem, values)):
        return found
    if Kind.WRONG_MODEL not in kinds and (found := _missed_regions(values, problem)):
        return found
    for cause, rest in _faulty_parts(values, workings):
        if _explains(assess(rest, problem.posterior, _FITS), assessment):
            return (cause,)
    return _single_precision(values, problem) or _rescaled(values, problem.posterior, assessment)


def _missed_regions(values: Floats, problem: Problem) -> tuple[Cause, ...]:
    """Return the regions that were missed, if the draws are right everywhere else."""
    causes = tuple(problem.missed_regions(values)) if isinstance(problem, HasRegions) else ()
    for cause in causes:
        if isinstance(cause, faults.MissedRegion):
            if (1 - cause.mass) ** values[:, :, 0].size > _FITS.false_alarm:
                return ()  # so few draws miss it by chance
            workings = assess(*cause.elsewhere(values)).workings
            if workings is None or workings.p_value <= _FITS.false_alarm:
                return ()
    return tuple(Cause(each.name, each.text) for each in causes)


def _explains(trial: Assessment, failed: Assessment) -> bool:
    """Tell whether the draws pass under an explanation, and what failed is now unremarkable."""
    if trial.judgement.verdict != Verdict.PASS or not trial.workings or not failed.workings:
        return False
    # A fault at the edge of sight can slip under the line with any small change.
    if trial.judgement.p_value < min(30 * failed.judgement.p_value, 0.2):
        return False
    blamed = failed.judgement.findings[0]
    if blamed.kind == Kind.UNVISITED_REGION and trial.workings.rarest_gap.p_value < 1:
        return False
    return not any(
        abs(tests.errors[tests.names.index(blamed.quantity)]) > _EXPLAINED
        for tests in trial.workings.battery.tests
        if tests.kind == blamed.kind and blamed.quantity in tests.names
    )


def _best_fitting(
    values: Floats,
    failed: Assessment,
    suspects: Iterable[faults.Fault],
    given: Scores | None = None,
) -> tuple[Cause, ...]:
    """Try each suspect's posterior, or else the scores that are `given` in its name."""
    misfits: list[tuple[float, Cause]] = []
    assert failed.workings
    weights = None
    means = values.mean(axis=(0, 1))
    shifts = failed.workings.battery.location.averages
    with np.errstate(over="ignore"):
        spread = values.var(axis=(0, 1))
        share = np.maximum(shifts.time, 1) / shifts.size
    for suspect in suspects:
        if suspect.posterior is None:
            continue
        dist = suspect.posterior.marginals
        errors = np.sqrt(share * np.maximum(spread, dist.variance))
        if given is None and np.any(np.abs(means - dist.mean) > _HOPELESS * errors):
            continue
        trial = assess(values, suspect.posterior, _FITS, scores=given)
        if trial.workings and _explains(trial, failed):
            scores, battery = trial.workings.scores, trial.workings.battery
            series = scores.marginal if scores.marginal_only else scores.joint
            # One set of weights for all, so that rivals differ in nothing but their fit.
            weights = weights or [
                series[0].size / (float(np.median(tests.averages.time)) * tests.exact_variance)
                for tests in (battery.location, battery.spread)
            ]
            moments = series.mean(axis=(1, 2)), np.square(series).mean(axis=(1, 2)) - 1
            misfit = float(weights @ np.square(moments).sum(axis=1))
            cause = suspect.cause(f"These draws match {suspect.formula}")
            misfits.append((misfit + _PRICE * suspect.fitted, cause))
    misfits.sort(key=lambda entry: entry[0])
    return tuple(dict.fromkeys(each for misfit, each in misfits if misfit <= misfits[0][0] + _TIE))


def _faulty_parts(values: Floats, workings: Workings) -> Iterator[tuple[Cause, Floats]]:
    """Yield each part of the run that is unlike the rest, with the rest."""
    scores = workings.scores.marginal
    chains, draws, _ = values.shape
    reach = np.abs(scores).max(axis=0)
    far = reach > _FAR_SCORE
    if 0 < far.sum() <= _MOST_CORRUPT and not far[:, 0].any():
        chain, draw = np.argwhere(far)[0]
        more = f" and {far.sum() - 1} more" if far.sum() > 1 else ""
        text = f"The draws are right without draw {draw:,} of chain {chain}{more}"
        previous = np.maximum.accumulate(np.where(far, 0, np.arange(draws)), axis=1)
        mended = np.take_along_axis(values, previous[..., None], axis=1)
        yield faults.CORRUPT_DRAW.cause(text), mended
        return
    astray = np.median(reach, axis=1) > _FAR_SCORE
    for cut in (int(share * draws) for share in _WARM_UP_SHARES):
        transient = far[:, 0].any() and not astray.any()
        if cut and (transient or _unlike(scores[:, :, :cut], scores[:, :, cut:])):
            text = f"The draws are right without the first {cut:,} of each chain"
            yield faults.WARM_UP_LEFT_IN.cause(text), values[:, cut:]
    if chains > 1:
        oddness = np.maximum(np.abs(scores.mean(axis=2)), np.abs(scores.std(axis=2) - 1))
        chain = int(oddness.max(axis=0).argmax())
        if astray[chain] or _unlike(scores[:, [chain]], np.delete(scores, chain, 1)):
            text = f"The draws are right without chain {chain}"
            yield faults.STRAY_CHAIN.cause(text), np.delete(values, chain, 0)


def _unlike(part: Series, rest: Series) -> bool:
    """Test a part's means and mean squares against the rest's, with the rest's error bars."""
    both = [np.concatenate([each, np.square(each)]) for each in (part, rest)]
    usual = Spectra.of(both[1]).averages()
    error = usual.error(0) * np.sqrt(1 + rest[0].size / part[0].size)
    statistics = np.abs(both[0].mean(axis=(1, 2)) - usual.mean) / np.maximum(error, 1e-12)
    p_values = 2 * stdtr(np.maximum(usual.dof, 1), -statistics)
    return bool(p_values.min() * len(p_values) < _UNLIKE)


def _single_precision(values: Floats, problem: Problem) -> tuple[Cause, ...]:
    """Blame float32, if the draws were made in it and the problem is beyond it."""
    single = np.finfo(np.float32)
    dist = problem.posterior.marginals
    noise = float(single.eps * magnitude_of(problem))
    lost = float(np.max(np.diff(dist.cdf(np.array([[0.0], [single.tiny]])), axis=0)))
    if noise > _VISIBLE_NOISE:
        why = f"this problem's log density has rounding errors of up to {noise:.1g}"
    elif lost > _VISIBLE_MASS:
        why = f"{lost:.0%} of one variable's mass lies below the smallest number"
    else:
        return ()
    in_single = Rounding.of(values).single
    with suppress(UnsupportedError), np.errstate(all="ignore"):
        # A sampler may work in float32 and leave the last transform to us.
        points = require(problem, HasTransform).unconstrain(
            split(values[0, :200], problem.posterior.variables)
        )
        in_single |= np.allclose(points, points.astype(np.float32), rtol=0, atol=1e-13)
    cause = faults.FLOAT32.cause(f"The draws were made in float32, where {why}")
    return (cause,) if in_single else ()


def _rescaled(values: Floats, posterior: Posterior, failed: Assessment) -> tuple[Cause, ...]:
    """Try the posterior with its centres moved to the draws', or with their overall spread."""
    workings = failed.workings
    assert workings
    scores = workings.scores
    centred = replace(scores, marginal=_centred(scores.marginal), joint=_centred(scores.joint))
    ratio = float(np.std(centred.joint if len(centred.joint) else centred.marginal))
    shift = float(np.sqrt(np.mean(workings.battery.location.averages.mean**2)))
    # Narrowing a skewed posterior also moves its scores a little, so the larger effect names both.
    if shift > np.sqrt(2) * abs(np.log(max(ratio, 1e-9))):
        moved = "the posterior's spread and shape, about another centre"
        return _best_fitting(values, failed, [faults.SHIFTED.implying(moved, posterior)], centred)
    if ratio > 0:
        fault, side = (faults.TOO_WIDE, "wide") if ratio > 1 else (faults.TOO_NARROW, "narrow")
        scaled = replace(centred, marginal=centred.marginal / ratio, joint=centred.joint / ratio)
        formula = f"a posterior that is {abs(ratio - 1):.0%} too {side}"
        return _best_fitting(values, failed, [fault.implying(formula, posterior)], scaled)
    return ()


def _centred(scores: Series) -> Series:
    return scores - scores.mean(axis=(1, 2), keepdims=True)
