"""The running account of a calibration, and its verdict."""

from collections import Counter
from dataclasses import replace

import numpy as np

from conjucheck.calibration.simulation import Fit
from conjucheck.checks.margins import CONFIDENCE
from conjucheck.checks.pooling import Pool
from conjucheck.checks.wording import (
    RADIUS,
    describe_location,
    describe_radius,
    describe_spread,
    spoken,
)
from conjucheck.result import Bounds, Finding, Judgement, PooledEffect, Verdict
from conjucheck.workers.sandbox import Failure

# The pooled tests get this share of the false-alarm rate, and the single fits the rest. The single
# fits' p-values are used far out in their tails, so their share is kept small.
POOLED_SHARE, SINGLE_SHARE = 0.7, 0.1
_COARSEST_BOUND = 0.15


class Tally:
    """Takes the fits in the order of their simulations, and keeps only their ranks."""

    def __init__(self, simulations: int, categories: int) -> None:
        self.pool = Pool()
        self.fits = Counter(dict.fromkeys([*map(str, Verdict), "error"], 0))
        self.ranks = np.full((simulations, categories), -1, dtype=np.int16)
        self.versions: dict[str, str] = {}
        self._worst: Finding | None = None
        self._first_error, self._uninformative = "", 0

    def add(self, fit: Fit | Failure) -> None:
        """Count the next simulation's fit."""
        index = self.fits.total()
        if isinstance(fit, Failure):
            self.fits["error"] += 1
            self._first_error = self._first_error or f"simulation {index}: {fit.reason}"
            return
        self.fits[fit.judgement.verdict] += 1
        self.pool.add(fit.effects)
        self.versions |= fit.versions
        self._uninformative += not fit.informative
        if fit.ranks is not None:
            self.ranks[index] = fit.ranks
        p_value = min(fit.judgement.p_value * len(self.ranks) / SINGLE_SHARE, 1.0)
        if self._worst is None or p_value < self._worst.p_value:
            finding = fit.judgement.findings[0]
            self._worst = replace(
                finding, p_value=p_value, text=f"simulation {index}, {finding.text}"
            )

    def judgement(self, false_alarm: float) -> Judgement:
        """Return the verdict over all fits."""
        findings = [_finding(p_value, effect) for p_value, effect in self.pool.effects()[:4]]
        findings += [self._worst] if self._worst else []
        p_value = min((finding.p_value for finding in findings), default=1.0)
        if p_value <= false_alarm:
            failed = tuple(finding for finding in findings if finding.p_value <= false_alarm)
            return Judgement(Verdict.FAIL, p_value, false_alarm, failed)
        bounds = Bounds(*self.pool.bounds(CONFIDENCE), CONFIDENCE)
        sharp = max(bounds.mean, bounds.sd) <= _COARSEST_BOUND
        doubts = tuple(self._doubts(sharp))
        verdict = Verdict.INCONCLUSIVE if doubts else Verdict.PASS
        rules_out = bounds if sharp and not doubts else None
        return Judgement(verdict, p_value, false_alarm, tuple(findings[:1]), rules_out, doubts)

    def _doubts(self, sharp: bool) -> list[str]:
        total, doubts = len(self.ranks), []
        if errors := self.fits["error"]:
            doubts.append(
                f"{errors:,} of {total:,} fits crashed. The first was {self._first_error}"
            )
        if self._uninformative:
            doubts.append(
                f"In {self._uninformative:,} of {total:,} fits a chain never moves, or the draws "
                "are rounded too coarsely."
            )
        if not (doubts or sharp or self.fits["pass"] == total):
            doubts.append(
                "The fits are too short, even pooled. Try four times the draws or simulations."
            )
        return doubts


def _finding(p_value: float, effect: PooledEffect) -> Finding:
    if (effect.kind, effect.quantity) == ("joint location", RADIUS):
        words = describe_radius(effect.bias)
    elif effect.kind.endswith("location"):
        words = describe_location(effect.bias)
    elif effect.kind.endswith("spread"):
        words = describe_spread(effect.bias)
    else:
        words = f"off by {effect.bias:+.2g}"
    text = f"{spoken(effect.quantity)}: on average {words} ({abs(effect.error):,.1f} MCSE)"
    return Finding(f"pooled {effect.kind}", effect.quantity, min(p_value / POOLED_SHARE, 1.0), text)
