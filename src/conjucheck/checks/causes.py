"""Name the likely cause of a fail: offer only what fits the draws, and better than its rivals."""

from collections.abc import Iterable, Iterator

import numpy as np
from scipy.special import stdtr

from conjucheck.checks.longrun import Spectra
from conjucheck.checks.verdict import Assessment, Workings, assess
from conjucheck.core.posterior import Floats, Series, Suspect, Target
from conjucheck.core.records import Cause, Kind, Verdict

# The draws must pass at this level once the cause is allowed for.
_FITS = 0.002
# What failed must then be no more than this many standard errors off.
_EXPLAINED = 3.0
# In chi-squared: the price of a fitted number (twice Akaike's), and a lead that settles nothing.
_PRICE, _TIE = 4, 3
# A part is blamed only if it differs from the rest at this level.
_UNLIKE = 1e-4
_WARM_UP_SHARES = (0.1, 0.25, 0.55)
# Exact draws give a normal score this far out once in 25 million.
_FAR_SCORE, _MOST_CORRUPT = 5.5, 10


def likely_causes(
    values: Floats, target: Target, assessment: Assessment, suspects: Iterable[Suspect]
) -> tuple[Cause, ...]:
    """Return the best explanation of a fail, and any that the draws cannot tell from it."""
    judgement, workings = assessment.judgement, assessment.workings
    if judgement.verdict != Verdict.FAIL or workings is None:
        return ()
    kinds = {finding.kind for finding in judgement.findings}
    if kinds <= {Kind.WRONG_MODEL, Kind.WRONG_SUMMARY}:
        return ()
    repeated = Cause("repeated-chain", "A chain repeats another: did they get the same seed?")
    if Kind.REPEATED_CHAIN in kinds:
        return (repeated,)
    if found := _best_suspects(values, assessment, suspects):
        return found
    for cause, rest in _faulty_parts(values, workings):
        if _explains(assess(rest, target, _FITS), assessment):
            return (cause,)
    return ()


def _explains(trial: Assessment, failed: Assessment) -> bool:
    """Tell whether the draws pass under an explanation, and what failed is now unremarkable."""
    if trial.judgement.verdict != Verdict.PASS or not trial.workings or not failed.workings:
        return False
    # A fault at the edge of sight can slip under the line with any small change.
    if trial.judgement.p_value < min(30 * failed.judgement.p_value, 0.2):
        return False
    blamed = failed.judgement.findings[0]
    if blamed.kind == Kind.UNVISITED_REGION and trial.workings.gap.p_value < 1:
        return False
    return not any(
        abs(tests.errors[tests.names.index(blamed.quantity)]) > _EXPLAINED
        for tests in trial.workings.battery.tests
        if tests.kind == blamed.kind and blamed.quantity in tests.names
    )


def _best_suspects(
    values: Floats, failed: Assessment, suspects: Iterable[Suspect]
) -> tuple[Cause, ...]:
    misfits: list[tuple[float, Cause]] = []
    weights = None
    for suspect in suspects:
        trial = assess(values, suspect.target, _FITS)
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
            misfits.append((misfit + _PRICE * suspect.fitted, suspect.cause))
    misfits.sort(key=lambda entry: entry[0])
    return tuple(cause for misfit, cause in misfits if misfit <= misfits[0][0] + _TIE)


def _faulty_parts(values: Floats, workings: Workings) -> Iterator[tuple[Cause, Floats]]:
    """Yield each part of the run that is unlike the rest, with the rest."""
    scores = workings.scores.marginal
    chains, draws, _ = values.shape
    reach = np.abs(scores).max(axis=0)
    far = reach > _FAR_SCORE
    if 0 < far.sum() <= _MOST_CORRUPT and not far[:, 0].any():
        chain, draw = np.argwhere(far)[0]
        more = f" and {far.sum() - 1} more" * bool(far.sum() > 1)
        text = f"The draws are right without draw {draw:,} of chain {chain}{more}: is it corrupt?"
        previous = np.maximum.accumulate(np.where(far, 0, np.arange(draws)), axis=1)
        yield Cause("corrupt-draw", text), np.take_along_axis(values, previous[..., None], axis=1)
        return
    astray = np.median(reach, axis=1) > _FAR_SCORE
    for cut in (int(share * draws) for share in _WARM_UP_SHARES):
        transient = far[:, 0].any() and not astray.any()
        if cut and (transient or _unlike(scores[:, :, :cut], scores[:, :, cut:])):
            text = f"The draws are right without the first {cut:,} of each chain"
            yield Cause("warm-up-left-in", f"{text}: is warm-up left in?"), values[:, cut:]
    if chains > 1:
        oddness = np.maximum(np.abs(scores.mean(axis=2)), np.abs(scores.std(axis=2) - 1))
        chain = int(oddness.max(axis=0).argmax())
        if astray[chain] or _unlike(scores[:, [chain]], np.delete(scores, chain, 1)):
            text = f"The draws are right without chain {chain}: did it get stuck or start badly?"
            yield Cause("stray-chain", text), np.delete(values, chain, 0)


def _unlike(part: Series, rest: Series) -> bool:
    """Test a part's means and mean squares against the rest's, with the rest's error bars."""
    both = [np.concatenate([each, np.square(each)]) for each in (part, rest)]
    usual = Spectra.of(both[1]).averages()
    error = usual.error(0) * np.sqrt(1 + rest[0].size / part[0].size)
    statistics = np.abs(both[0].mean(axis=(1, 2)) - usual.mean) / np.maximum(error, 1e-12)
    p_values = 2 * stdtr(np.maximum(usual.dof, 1), -statistics)
    return bool(p_values.min() * len(p_values) < _UNLIKE)
