"""Distributions as JSON. A file can only name one of SciPy's, and give it numbers."""

from functools import partial
from typing import Any

import numpy as np
from scipy import stats

from conjucheck.analytic import Beta, Dirichlet, Gamma
from conjucheck.base.documents import Document
from conjucheck.base.errors import InputError
from conjucheck.families.distributions.posterior import DIRICHLET, NORMAL, STUDENT
from conjucheck.families.independent_priors import parameters_of
from conjucheck.families.statements import law
from conjucheck.inputs.arguments import real_array

_normal = partial(stats.multivariate_normal, allow_singular=True)
_student = partial(stats.multivariate_t, allow_singular=True)
# Each class's stored name, what rebuilds it, and the attributes that are its parameters.
_BY_ATTRIBUTES: list[tuple[type, str, Any, tuple[str, ...]]] = [
    (NORMAL, "multivariate_normal", _normal, ("mean", "cov")),
    (STUDENT, "multivariate_t", _student, ("loc", "shape", "df")),
    (DIRICHLET, "dirichlet", stats.dirichlet, ("alpha",)),
    (Dirichlet, "Dirichlet", Dirichlet, ("alpha", "labels")),
    (Beta, "Beta", Beta, ("a", "b")),
    (Gamma, "Gamma", Gamma, ("shape", "rate")),
    (stats.Normal, "Normal", stats.Normal, ("mu", "sigma")),
    (stats.Uniform, "Uniform", stats.Uniform, ("a", "b")),
    (stats.Binomial, "Binomial", stats.Binomial, ("n", "p")),
]


def stored(dist: Any) -> Document:
    """Return a distribution's name and parameters, or else only words that describe it."""
    return _by_name(dist) or {"name": None, "description": _description(dist), "mean": dist.mean()}


def _by_name(dist: Any) -> Document | None:
    for kind, name, _, attributes in _BY_ATTRIBUTES:
        if isinstance(dist, kind):
            return {"name": name, "parameters": {each: getattr(dist, each) for each in attributes}}
    if isinstance(dist, stats.Mixture):
        return {
            "name": "Mixture",
            "components": list(map(stored, dist.components)),
            "weights": dist.weights,
        }
    family = dist.dist if hasattr(dist, "dist") else dist
    if hasattr(family, "xk"):
        shift = dist.support()[0] - family.xk[0]
        return {"name": "listed", "parameters": {"values": [family.xk + shift, family.pk]}}
    if family is not dist and type(vars(stats).get(family.name)) is family.__class__:
        return {"name": family.name, "parameters": parameters_of(dist)}
    return None


def _description(dist: Any) -> str:
    return type(getattr(dist, "dist", dist)).__name__ if hasattr(dist, "ppf") else str(dist)


def in_words(dist: Any) -> str:
    """Return a distribution as a report states it."""
    entry = _by_name(dist)
    if entry is None:
        return _description(dist)
    if "parameters" not in entry:
        return entry["name"]
    given = {key: own for key, own in entry["parameters"].items() if key != "labels"}
    return law(entry["name"], **given)


def identity(dist: Any) -> object:
    """Return what tells a distribution from all others. Words that describe one do not."""
    entry = stored(dist)
    if entry["name"] is None:
        return id(dist)
    if entry["name"] == "Mixture":
        return entry | {"components": list(map(identity, dist.components))}
    return entry | {
        "parameters": {key: np.asarray(own) for key, own in entry["parameters"].items()}
    }


def restored(entry: Document) -> object:
    """Undo `stored`."""
    name = entry["name"]
    if name == "Mixture":
        return stats.Mixture(list(map(restored, entry["components"])), weights=entry["weights"])
    if name == "listed":
        return stats.rv_discrete(values=np.asarray(entry["parameters"]["values"], dtype=float))
    build = next((build for _, known, build, _ in _BY_ATTRIBUTES if known == name), None)
    family = getattr(stats, str(name), None)
    if isinstance(family, stats.rv_continuous | stats.rv_discrete):
        build = family
    if build is None:
        raise InputError(
            f"The distribution {entry.get('description', name)!r} cannot be stored. Use one that "
            "scipy.stats has by name, with finite parameters."
        )
    given = entry["parameters"]
    if any(value is None for value in given.values()):
        raise InputError(f"A parameter of {name!r} is not finite, so it cannot be stored.")
    return build(
        **{
            key: given[key] if key == "labels" else real_array(given[key], repr(key))[()]
            for key in given
        }
    )
