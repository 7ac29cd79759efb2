"""Distributions as JSON. A file can only name one of SciPy's, and give it numbers."""

from typing import Any

import numpy as np
from scipy import stats

from conjucheck.analytic import Beta, Dirichlet, Gamma
from conjucheck.core.documents import Document
from conjucheck.core.errors import InputError
from conjucheck.families.distributions.posterior import DIRICHLET, NORMAL, STUDENT

# Each class's stored name, what rebuilds it, and the attributes that are its parameters.
_BY_ATTRIBUTES: list[tuple[type, str, Any, tuple[str, ...]]] = [
    (NORMAL, "multivariate_normal", stats.multivariate_normal, ("mean", "cov")),
    (STUDENT, "multivariate_t", stats.multivariate_t, ("loc", "shape", "df")),
    (DIRICHLET, "dirichlet", stats.dirichlet, ("alpha",)),
    (Dirichlet, "Dirichlet", Dirichlet, ("alpha", "labels")),
    (Beta, "Beta", Beta, ("a", "b")),
    (Gamma, "Gamma", Gamma, ("shape", "rate")),
    (stats.Normal, "Normal", stats.Normal, ("mu", "sigma")),
    (stats.Uniform, "Uniform", stats.Uniform, ("a", "b")),
    (stats.Binomial, "Binomial", stats.Binomial, ("n", "p")),
]


def stored(law: Any) -> Document:
    """Return a distribution's name and parameters, or else only words that describe it."""
    for kind, name, _, attributes in _BY_ATTRIBUTES:
        if isinstance(law, kind):
            return {"name": name, "parameters": {each: getattr(law, each) for each in attributes}}
    if isinstance(law, stats.Mixture):
        return {
            "name": "Mixture",
            "components": list(map(stored, law.components)),
            "weights": law.weights,
        }
    family: Any = getattr(law, "dist", None)
    if hasattr(listed := family or law, "xk"):
        shift = law.support()[0] - listed.xk[0]
        return {"name": "listed", "parameters": {"values": [listed.xk + shift, listed.pk]}}
    if family and type(getattr(stats, family.name, None)) is type(family):
        names = [*(family.shapes or "").replace(",", " ").split(), "loc", "scale"]
        return {
            "name": family.name,
            "parameters": dict(zip(names, law.args, strict=False)) | law.kwds,
        }
    described = type(family or law).__name__ if hasattr(law, "ppf") else str(law)
    return {"name": None, "description": described, "mean": law.mean()}


def restored(entry: Document) -> object:
    """Undo `stored`."""
    name = entry["name"]
    if name == "Mixture":
        return stats.Mixture(list(map(restored, entry["components"])), weights=entry["weights"])
    if name == "listed":
        return stats.rv_discrete(values=np.asarray(entry["parameters"]["values"], dtype=float))
    build = next((build for _, known, build, _ in _BY_ATTRIBUTES if known == name), None)
    if isinstance(
        family := getattr(stats, str(name), None), stats.rv_continuous | stats.rv_discrete
    ):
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
            key: given[key] if key == "labels" else np.asarray(given[key], float)[()]
            for key in given
        }
    )
