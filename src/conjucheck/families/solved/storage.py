"""A solution's parts as JSON: names and numbers, and nothing that could be run."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from conjucheck.analytic.distributions.listed import Listed, Lists
from conjucheck.analytic.distributions.tabulated import Table, Tabulated
from conjucheck.base.arrays import Floats
from conjucheck.base.documents import Document
from conjucheck.base.errors import InputError
from conjucheck.core.posterior import Distribution
from conjucheck.core.variables import Variable
from conjucheck.families.solved.named import Named
from conjucheck.families.solved.posterior import Recorded

_MOMENTS = ("mean", "variance", "excess_kurtosis")


def stored(part: Named | Recorded) -> Document:
    """Return a part as plain data."""
    if isinstance(part, Named):
        return {"kind": part.kind, **_header(part.variable), "parameters": part.parameters.tolist()}
    pairs = zip(part.variables, part.dists, strict=True)
    variables = [_header(variable) | _marginals(dist) for variable, dist in pairs]
    return {"kind": "tables", "variables": variables, "joint_scores": list(part.joint_names)}


def restored(entry: Document) -> Named | Recorded:
    """Undo `stored`."""
    if entry["kind"] != "tables":
        variable = replace(_variable(entry), simplex=entry["kind"] == "dirichlet")
        return Named(entry["kind"], variable, np.array(entry["parameters"], dtype=float))
    variables = [replace(_variable(each), discrete="values" in each) for each in entry["variables"]]
    dists = list(map(_distribution, entry["variables"]))
    if [each.size for each in variables] != [len(each.mean) for each in dists]:
        raise _damaged("its tables do not match its variables")
    return Recorded(variables, dists, tuple(entry["joint_scores"]))


def _damaged(flaw: str) -> InputError:
    return InputError(f"The stored solution is damaged: {flaw}. Solve the model and save it again.")


def _header(variable: Variable) -> Document:
    return {
        "name": variable.name,
        "dims": [[dim, list(own)] for dim, own in variable.coords.items()],
        "symmetric": variable.symmetric,
        "constants": list(map(list, variable.constants)),
    }


def _variable(entry: Document) -> Variable:
    coords = {dim: tuple(map(str, own)) for dim, own in entry["dims"]}
    constants = tuple((int(at), float(value)) for at, value in entry["constants"])
    return Variable(str(entry["name"]), coords, symmetric=entry["symmetric"], constants=constants)


def _spelt(numbers: Floats) -> Sequence[float | str]:
    """Return numbers for JSON, which has only finite ones."""
    return [each if np.isfinite(each) else str(each) for each in numbers.tolist()]


def _marginals(dist: Distribution) -> Document:
    found: Document = {name: _spelt(getattr(dist, name)) for name in _MOMENTS}
    if isinstance(dist, Lists):
        found["values"] = [each.values.tolist() for each in dist.lists]
        found["log_probabilities"] = [each.logs.tolist() for each in dist.lists]
        return found
    assert isinstance(dist, Tabulated)
    found["low"], found["high"] = map(_spelt, dist.support)
    found["knots"] = [each.knots.tolist() for each in dist.tables]
    found["scores"] = [each.scores.tolist() for each in dist.tables]
    return found


def _distribution(entry: Document) -> Distribution:
    def rows(first: str, second: str) -> list[Floats]:
        return [
            np.array(pair, dtype=float) for pair in zip(entry[first], entry[second], strict=True)
        ]

    mean, variance, kurtosis = np.array([entry[name] for name in _MOMENTS], dtype=float)
    if "values" in entry:
        lists = [Listed(*pair) for pair in rows("values", "log_probabilities")]
        return Lists(lists, (mean, variance, kurtosis))
    low, high = np.array([entry["low"], entry["high"]], dtype=float)
    tables = [Table(*pair) for pair in rows("knots", "scores")]
    if not all(
        np.all(np.diff(each.knots) > 0) and np.all(np.diff(each.scores) >= 0) for each in tables
    ):
        raise _damaged(f"a table of {entry['name']!r} does not rise")
    return Tabulated(tables, (mean, variance, kurtosis), (low, high))
