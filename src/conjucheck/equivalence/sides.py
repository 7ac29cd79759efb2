"""One of the two models, as a map from its coordinates to the quantities that both have."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from conjucheck.base.arrays import Floats, Indices
from conjucheck.core.density import Density
from conjucheck.core.variables import Variable, join, split
from conjucheck.solving.chart import Chart

# The values of some shared quantities by name, each of shape (point, entry).
type Values = Mapping[str, Floats]


class Link(NamedTuple):
    """Where a shared quantity lies in one model: in which variable, and at which flat places."""

    name: str
    places: Indices


class Side:
    """`title` is what sentences call the model, and `links` has each shared quantity."""

    def __init__(self, title: str, density: Density, links: Mapping[str, Link]) -> None:
        self.title = title
        self.density = density
        self.links = links
        self.chart = Chart(density)
        self.chart.require_invertible()
        self.numbers = {each.name: number for number, each in enumerate(self.chart.variables)}

    @np.errstate(all="ignore")
    def values(self, x: Floats, names: Sequence[str]) -> dict[str, Floats]:
        """Return some shared quantities at these points."""
        own = dict.fromkeys(self.links[name].name for name in names)
        found: dict[str, Floats] = {}
        if own.keys() & self.numbers.keys():
            found |= split(self.chart.constrain(x), self.chart.variables)
        if derived := tuple(name for name in own if name not in self.numbers):
            found |= self.density.derive(x, derived)
        links = {name: self.links[name] for name in names}
        return {
            name: found[link.name].reshape(len(x), -1)[:, link.places]
            for name, link in links.items()
        }

    def stated_by(self, names: Collection[str]) -> list[int]:
        """Return the free variables whose coordinates follow at once from these quantities."""
        covered: dict[str, set[int]] = {}
        for link in (self.links[name] for name in names):
            covered.setdefault(link.name, set()).update(link.places.tolist())
        numbers = {
            self.numbers[name]
            for name, places in covered.items()
            if name in self.numbers and _is_whole(self.chart.variables[self.numbers[name]], places)
        }
        # A variable's bounds may depend on others, which must then be known too.
        while needy := {each for each in numbers if not self._needs(each) <= numbers}:
            numbers -= needy
        return sorted(numbers)

    def _needs(self, number: int) -> set[int]:
        tangle = self.chart.tangles.get(number)
        return set() if tangle is None else set(self.chart.owners[tangle.needs].tolist())

    def coordinates_of(self, numbers: Collection[int]) -> Indices:
        """Return the coordinates of some free variables."""
        return np.flatnonzero(np.isin(self.chart.owners, list(numbers)))

    @np.errstate(all="ignore")
    def placed(self, x: Floats, values: Values) -> Floats:
        """Return the points, with every variable that the values state set to them."""
        numbers = self.stated_by(values)
        if not numbers:
            return x.copy()
        chart = self.chart
        named = split(chart.constrain(x), chart.variables)
        for variable in (chart.variables[number] for number in numbers):
            flat = np.full(named[variable.name].shape, np.nan).reshape(len(x), -1)
            for name, own in values.items():
                if self.links[name].name == variable.name:
                    flat[:, self.links[name].places] = own
            whole = flat.reshape(named[variable.name].shape)
            if _is_pair(variable):
                whole = np.where(np.isnan(whole), 1 - whole[..., ::-1], whole)
            named[variable.name] = whole
        coordinates = self.coordinates_of(numbers)
        found = x.copy()
        found[:, coordinates] = chart.unconstrain(join(named, chart.variables))[:, coordinates]
        return found


def _is_pair(variable: Variable) -> bool:
    return variable.simplex and variable.shape[-1] == 2


def _is_whole(variable: Variable, places: Collection[int]) -> bool:
    """Tell whether these places fix a variable. Of two shares, one does."""
    count = int(np.prod(variable.shape))
    if _is_pair(variable):
        return len({place // 2 for place in places}) == count // 2
    return len(places) == count


def stacked(values: Values, names: Sequence[str], count: int) -> Floats:
    """Return some quantities of so many points side by side."""
    return np.hstack([np.empty((count, 0)), *(values[name] for name in names)])


def taken(values: Values, rows: Indices | slice) -> dict[str, Floats]:
    """Return some of the points."""
    return {name: own[rows] for name, own in values.items()}


@np.errstate(all="ignore")
def slopes_of(
    side: Side, x: Floats, names: Sequence[str], coordinates: Indices, steps: Floats
) -> Floats:
    """Return central differences of some quantities, in the shape (point, entry, coordinate).

    `steps` has one for each coordinate, or a row of them for each point.
    """
    steps = np.broadcast_to(steps, (len(x), len(coordinates)))
    every = np.arange(len(coordinates))
    ends = []
    for sign in (1, -1):
        moved = np.repeat(x[:, None], len(coordinates), axis=1)
        moved[:, every, coordinates] += sign * steps
        flat = moved.reshape(-1, x.shape[1])
        ends.append(stacked(side.values(flat, names), names, len(flat)))
    rises = (ends[0] - ends[1]).reshape(len(x), len(coordinates), -1)
    return (rises / (2 * steps[:, :, None])).mT
