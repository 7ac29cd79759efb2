"""Read the priors that people write: a normal for a location, and one of several for a scale."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from conjucheck.analytic.integrated import scale_priors as priors
from conjucheck.base.arrays import Floats
from conjucheck.base.errors import InputError, listing
from conjucheck.base.labels import Labels
from conjucheck.base.limits import MAX_SCALE, MIN_PRIOR
from conjucheck.inputs.data import for_each, number

# SciPy's name, the name of its shape parameter, and the prior from that shape and the scale.
_SCALE_PRIORS: dict[str, tuple[str, Callable[[float, float], priors.ScalePrior]]] = {
    "halfnorm": ("", lambda _, scale: priors.PowerOfGamma(0.5, 2, scale * math.sqrt(2))),
    "halfcauchy": ("", lambda _, scale: priors.HalfCauchy(scale)),
    "expon": ("", lambda _, scale: priors.PowerOfGamma(1, 1, scale)),
    "gamma": ("a", lambda shape, scale: priors.PowerOfGamma(shape, 1, scale)),
    "invgamma": ("a", lambda shape, scale: priors.PowerOfGamma(shape, -1, scale)),
    "lognorm": ("s", priors.LogNormal),
    "uniform": ("", priors.Uniform),
}
# The moments of a wider log-normal lie beyond the range of the quadrature.
_MOST_SHAPE = {"a": 1e8, "s": 5.0}


class IndependentPriors(NamedTuple):
    """Normal priors of the locations, and the prior of the scale."""

    mean: Floats
    sd: Floats
    scale: priors.ScalePrior

    def stored(self, location: str, scale: str) -> dict[str, object]:
        """Return the priors under these names, as `read_priors` takes them back from JSON."""
        return {
            location: {"name": "norm", "parameters": {"loc": self.mean, "scale": self.sd}},
            scale: {"name": self.scale.name, "parameters": self.scale.parameters},
        }


def read_priors(given: Any, location: str, scale: str, labels: Labels) -> IndependentPriors:
    """Read a mapping from the two variables' names to SciPy's distributions."""
    if not isinstance(given, Mapping) or set(given) != {location, scale}:
        found = f"has {listing(given)}" if isinstance(given, Mapping) else f"is {given!r:.40}"
        raise InputError(
            f"The prior {found}. Give one for each of {location!r} and {scale!r}, such as "
            f"{{{location!r}: stats.norm(0, 10), {scale!r}: stats.halfnorm(scale=5)}}."
        )
    name, parameters = _described(given[location])
    if name != "norm":
        raise InputError(
            f"The prior of {location!r} is {name}, for which the posterior is not exact. Give "
            "scipy.stats.norm(mean, sd)."
        )
    _require_only(parameters, ["loc", "scale"], f"of the prior of {location!r}")
    mean = for_each(parameters.get("loc", 0), labels, "prior mean", "coefficient")
    sd = for_each(parameters.get("scale", 1), labels, "prior sd", "coefficient", 1 / MAX_SCALE)
    return IndependentPriors(mean, sd, _scale_prior(given[scale], scale))


def _scale_prior(given: object, variable: str) -> priors.ScalePrior:
    name, parameters = _described(given)
    if name not in _SCALE_PRIORS:
        raise InputError(
            f"The prior of {variable!r} is {name}. Give one of SciPy's {listing(_SCALE_PRIORS)} "
            "with its parameters, such as scipy.stats.halfnorm(scale=5)."
        )
    (shape, build), about = _SCALE_PRIORS[name], f"of the prior of {variable!r}"
    _require_only(parameters, [shape, "loc", "scale"] if shape else ["loc", "scale"], about)
    low = number(parameters.get("loc", 0), f"The loc {about}", least=0)
    scale = number(parameters.get("scale", 1), f"The scale {about}")
    if name == "uniform":
        prior, own = build(low, low + scale), {"loc": low}
    elif low:
        raise InputError(
            f"The prior of {variable!r} starts at {low:g}, and not at 0: SciPy takes that argument "
            f"for the loc. Name the scale, as in scale={low:g}."
        )
    elif shape:
        value = number(parameters.get(shape), f"The {shape} {about}", MIN_PRIOR, _MOST_SHAPE[shape])
        prior, own = build(value, scale), {shape: value}
    else:
        prior, own = build(0, scale), {}
    prior.name, prior.parameters = name, own | {"scale": scale}
    return prior


def _require_only(given: Mapping[str, Any], known: list[str], about: str) -> None:
    if unknown := [key for key in given if key not in known]:
        raise InputError(f"The key {unknown[0]!r} {about} is not known. Use {listing(known)}.")


def _described(dist: Any) -> tuple[str, Mapping[str, Any]]:
    """Return a distribution's name and parameters. SciPy takes a second to import, so it is not."""
    if isinstance(dist, Mapping):
        _require_only(dist, ["name", "parameters"], "of a prior")
    if isinstance(dist, Mapping) and "name" in dist and isinstance(dist.get("parameters"), Mapping):
        return str(dist["name"]), dist["parameters"]
    if hasattr(dist, "dist") and hasattr(dist, "kwds"):
        names = [*(dist.dist.shapes or "").replace(",", " ").split(), "loc", "scale"]
        return dist.dist.name, dict(zip(names, dist.args, strict=False)) | dist.kwds
    kind = type(dist).__name__
    if kind in ("Normal", "StandardNormal") and hasattr(dist, "icdf"):
        return "norm", {"loc": dist.mu, "scale": dist.sigma}
    if kind == "Uniform" and hasattr(dist, "icdf"):
        return "uniform", {"loc": dist.a, "scale": dist.b - dist.a}
    return f"a {kind}", {}
