"""The variables that have no closed form, as one joint distribution made of independent blocks."""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtr

from conjucheck.analytic.distributions.listed import Listed, Lists
from conjucheck.analytic.distributions.tabulated import Table, Tabulated
from conjucheck.base.arrays import Floats, Indices, slices
from conjucheck.base.labels import Labels
from conjucheck.core.findings import Finding
from conjucheck.core.posterior import Distribution, locate
from conjucheck.families.dependent import Dependent
from conjucheck.solving.block import Block
from conjucheck.solving.constraints import broken
from conjucheck.solving.differences import difference_in
from conjucheck.solving.normal import JointlyNormal
from conjucheck.solving.section import Section


class Blocks:
    """A `Joint` of the variables with these numbers, all of whose coordinates are in the blocks."""

    def __init__(self, whole: Section, numbers: Sequence[int], blocks: Sequence[Block]) -> None:
        chart = self._chart = whole.chart
        self._whole = whole
        self.numbers = numbers
        self._blocks = blocks
        self.variables = [chart.variables[number] for number in numbers]
        self._columns = np.concatenate([chart.columns[number] for number in numbers])
        self.has_tangles = any(number in chart.tangles for number in numbers)
        self._held = chart.constrain(whole.base[None])
        self.log_integral = log_integral_of(whole, blocks)
        self.names: Labels = tuple(name for block in blocks for name in _score_names(block))
        self.marginals = self._marginals()

    def _marginals(self) -> list[Distribution]:
        chart = self._chart
        moments = np.empty((3, len(chart.labels)))
        found: dict[int, Table | Listed] = {}
        for block in self._blocks:
            moments[:, block.integrand.columns] = block.moments()
            found |= zip(block.integrand.columns.tolist(), block.marginals(), strict=True)
        dists: list[Distribution] = []
        for number in self.numbers:
            columns = chart.columns[number]
            mean, variance, kurtosis = moments[:, columns]
            own = [found[column] for column in columns.tolist()]
            if tables := [each for each in own if isinstance(each, Table)]:
                dists.append(
                    Tabulated(
                        tables,
                        (mean, variance, kurtosis),
                        (chart.low[columns], chart.high[columns]),
                    )
                )
            else:
                lists = [each for each in own if isinstance(each, Listed)]
                dists.append(Lists(lists, (mean, variance, kurtosis)))
        return dists

    def owners_of(self, columns: Indices) -> Indices:
        """Return a number for each column. Those with different numbers are independent."""
        owners = np.empty(len(self._chart.labels), dtype=np.intp)
        for block in self._blocks:
            own = block.integrand.columns
            is_separate = not len(block.given.outer) and not isinstance(block.given, JointlyNormal)
            owners[own] = own if is_separate else own[0]
        return owners[self._columns[columns]]

    def difference_of(self, first: int, second: int) -> Tabulated | None:
        """Return the distribution of one column less another of its block, if it is known."""
        columns = self._columns[[first, second]]
        block = next(each for each in self._blocks if columns[0] in each.integrand.columns)
        return difference_in(block, columns)

    def coordinates_of(self, points: Floats) -> Floats:
        """Return all the model's coordinates, with those of other variables at the base."""
        columns = np.tile(self._held, (len(points), 1))
        columns[:, self._columns] = points
        return self._chart.unconstrain(columns)

    def broken(self, points: Floats) -> np.ndarray:
        """Mark an entry of each point that is not within its rounding of a possible one."""
        return broken(self._chart, self.numbers, points, self._held)

    def draw(self, size: int, rng: np.random.Generator) -> Floats:
        """Return independent points."""
        x = np.tile(self._whole.base, (size, 1))
        for block in self._blocks:
            x[:, block.section.coordinates] = block.draw(size, rng)
        return self._chart.constrain(x)[:, self._columns]

    def log_density(self, points: Floats) -> Floats:
        """Return the normalised log density."""
        x = self.coordinates_of(points)
        log_jacobian = sum(self._chart.log_jacobian(x, number) for number in self.numbers)
        return self._whole.log_density(x) - self.log_integral - log_jacobian

    def whiten(self, points: Floats, scores: Floats) -> Floats:
        """Return the scores of one block after another."""
        x = self.coordinates_of(points)
        jitter = np.zeros(x.shape)
        places = slices([each.size for each in self.variables])
        for number, dist, place in zip(self.numbers, self.marginals, places, strict=True):
            if isinstance(dist, Lists):
                own = self._chart.coordinates[number]
                jitter[:, own] = _within_step(dist, points[:, place], scores[:, place])
        parts = (block.section.coordinates for block in self._blocks)
        return np.hstack(
            [
                block.whiten(x[:, own], jitter[:, own])
                for block, own in zip(self._blocks, parts, strict=True)
            ]
        )


def log_integral_of(whole: Section, blocks: Sequence[Block]) -> float:
    """Integrate over all these blocks. Each one's own integral counts the others at the base."""
    at_base = whole.log_density(whole.base[None])[0]
    return float(sum(block.rule.log_integral for block in blocks) - (len(blocks) - 1) * at_base)


@np.errstate(all="ignore")
def _within_step(dist: Lists, values: Floats, scores: Floats) -> Floats:
    """Return where each marginal score fell within its step of the CDF, which is uniform noise."""
    share = (dist.cdf(values) - ndtr(scores)) / np.exp(dist.log_density(values))
    return 0.5 - np.clip(np.nan_to_num(share, nan=0.5), 1e-6, 1 - 1e-6)


def _score_names(block: Block) -> list[str]:
    given = block.given
    coordinates = block.section.coordinates[np.append(given.outer, given.inner)]
    names = list(block.section.chart.space_of(coordinates).names)
    for place, coordinate in enumerate(coordinates):
        if block.section.chart.column_of[coordinate] < 0:
            first = block.section.chart.coordinates[block.section.chart.owners[coordinate]][0]
            names[place] = f"coordinate {coordinate - first + 1} of {names[place]}"
    if not len(given.outer):
        return [f"the conditional score of {name}" for name in names]
    return [names[0], *(f"the conditional score of {name}" for name in names[1:])]


class BlockPosterior(Dependent):
    """The blocks as the checks take them."""

    def __init__(self, joint: Blocks) -> None:
        super().__init__(joint.variables, joint, joint.names)
        self._blocks = joint

    def flaws(self, values: Floats) -> list[Finding]:
        """Also say where draws break a constraint between entries, beyond their rounding."""
        if (found := super().flaws(values)) or not self._blocks.has_tangles:
            return found
        is_broken = self._blocks.broken(values.reshape(-1, values.shape[2])).reshape(values.shape)
        return locate(is_broken, "Values that break a constraint of the model", values, self.labels)

    def _nudges_matter(self, is_rounded: bool) -> bool:
        """Skip a second costly pass: the blocks themselves mark draws with too few digits."""
        return is_rounded
