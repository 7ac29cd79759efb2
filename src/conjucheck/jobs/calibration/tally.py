"""The running account of a calibration, and its verdict."""

from collections import Counter
from dataclasses import replace

import numpy as np

from conjucheck.base.vocabulary import spoken
from conjucheck.checks.pooling import LOCATION_SCATTER, SPREAD_SCATTER, Pool
from conjucheck.checks.wording import (
    ON_SCORES,
    RADIUS,
    describe_location,
    describe_radius,
    describe_spread,
)
from conjucheck.core.findings import Finding, Kind, Unit
from conjucheck.jobs.calibration.simulation import Fit
from conjucheck.results.judgement import Judgement, Verdict
from conjucheck.results.records import PooledEffect
from conjucheck.sampling.workers.sandbox import Failure

# The pooled tests get this share of the false-alarm rate, and the single fits the rest. The single
# fits' p-values are used far out in their tails, so their share is kept small.
POOLED_SHARE, SINGLE_SHARE = 0.7, 0.1
# Pooled, the fits must resolve an average error of this many sd, unless each passed alone.
_COARSEST_BOUND = 0.15
_NO_SCATTER = "The fits are too short to judge errors that cancel on average over the data sets."


class Tally:
    """Takes the fits in the order of their simulations, and keeps only their ranks."""

    def __init__(self, simulations: int, columns: int) -> None:
        self.pool = Pool()
        self.fits = Counter(dict.fromkeys([*map(str, Verdict), "error"], 0))
        self.ranks = np.full((simulations, columns), -1, dtype=np.int16)
        self.versions: dict[str, str] = {}
        self.sizes: set[tuple[int, ...]] = set()
        self._worst: Finding | None = None
        self._first_error, self._uninformative = "", 0
        self._not_judged: tuple[str, ...] = ()

    def add(self, index: int, fit: Fit | Failure) -> None:
        """Count a simulation's fit."""
        if isinstance(fit, Failure):
            self.fits["error"] += 1
            self._first_error = self._first_error or f"simulation {index}: {fit.reason}"
            return
        self.fits[fit.judgement.verdict] += 1
        self.pool.add(fit.effects)
        self.versions |= fit.versions
        self.sizes.add(fit.size)
        self._not_judged = self._not_judged or fit.judgement.not_judged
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
        effects = self.pool.effects()
        findings = [_finding(p_value, effect) for p_value, effect in effects[:4]]
        findings += [self._worst] if self._worst else []
        p_value = min((finding.p_value for finding in findings), default=1.0)
        left_out = (*self._not_judged, *[_NO_SCATTER] * (not self.pool.judges_scatter))
        if p_value <= false_alarm:
            failed = tuple(finding for finding in findings if finding.p_value <= false_alarm)
            return Judgement(Verdict.FAIL, p_value, false_alarm, failed, not_judged=left_out)
        doubts = tuple(self._doubts(self.pool.resolution() <= _COARSEST_BOUND))
        plain = [
            _finding(*each) for each in effects if each[1].kind in (Kind.LOCATION, Kind.SPREAD)
        ]
        return Judgement(
            Verdict.INCONCLUSIVE if doubts else Verdict.PASS,
            p_value,
            false_alarm,
            tuple(plain[:1]),
            None if doubts else self.pool.bounds(),
            doubts,
            not_judged=left_out,
        )

    def _doubts(self, sharp: bool) -> list[str]:
        total, doubts = len(self.ranks), []
        if (finished := self.fits.total()) < total:  # those left out may be just the hard ones
            return [f"Interrupted after {finished:,} of {total:,} fits, which are kept."]
        if errors := self.fits["error"]:
            doubts.append(
                f"{errors:,} of {total:,} fits crashed. The first was {self._first_error}"
            )
        if self._uninformative:
            doubts.append(
                f"In {self._uninformative:,} of {total:,} fits, a chain never moves, the draws "
                "are rounded too coarsely, or their weights are too uneven."
            )
        if not (doubts or sharp or self.fits["pass"] == total):
            doubts.append(
                "The fits are too short, even pooled. Try four times the draws or simulations."
            )
        return doubts


def _finding(p_value: float, effect: PooledEffect) -> Finding:
    size = effect.bias
    if effect.kind == Kind.JOINT_LOCATION and effect.quantity.startswith(RADIUS):
        words = f"on average {describe_radius(size)}"
    elif effect.kind in (Kind.LOCATION, Kind.JOINT_LOCATION):
        words = f"on average {describe_location(size)}{ON_SCORES}"
    elif effect.kind in (Kind.SPREAD, Kind.JOINT_SPREAD, Kind.OVERALL_SPREAD):
        size = max(1 + size, 0) ** 0.5 - 1
        words = f"on average {describe_spread(1 + size)}{ON_SCORES}"
    elif effect.kind == LOCATION_SCATTER:
        size = max(size, 0) ** 0.5
        words = f"a typical fit lies {size:.2g} sd off, to one side or the other"
    elif effect.kind == SPREAD_SCATTER:
        size = max(size, 0) ** 0.5 / 2
        words = f"a typical fit's spread is {size:.1%} off, too wide or too narrow"
    else:
        words = f"on average off by {size:+.2g}"
    text = f"{spoken(effect.quantity)}: {words} ({abs(effect.error):,.1f} MCSE)"
    unit = Unit.PROBABILITY if effect.kind == Kind.TAIL else Unit.SCORE
    corrected = min(p_value / POOLED_SHARE, 1.0)
    return Finding(Kind(f"pooled {effect.kind}"), effect.quantity, corrected, text, size, unit)
