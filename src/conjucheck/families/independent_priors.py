"""Read the priors that people write: a normal for a location, and one of several for a scale."""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any, NamedTuple

from conjucheck.analytic.integrated import scale_priors as priors
from conjucheck.base.arrays import Floats
from conjucheck.base.documents import Document
from conjucheck.base.errors import InputError, listing
from conjucheck.base.labels import Labels
from conjucheck.base.limits import MAX_SCALE, MIN_PRIOR
from conjucheck.core.scale_laws import SCALE_LAWS
from conjucheck.inputs.data import for_each, number


class IndependentPriors(NamedTuple):
    """Normal priors of the locations, and the prior of the scale with SciPy's description of it."""

    mean: Floats
    sd: Floats
    scale: priors.ScalePrior
    stored_scale: Document

    def stored(self, location: str, scale: str) -> Document:
        """Return the priors under these names, as `read_priors` takes them back from JSON."""
        return {
            location: {"name": "norm", "parameters": {"loc": self.mean, "scale": self.sd}},
            scale: deepcopy(self.stored_scale),
        }


def read_priors(given: object, location: str, scale: str, labels: Labels) -> IndependentPriors:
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
    return IndependentPriors(mean, sd, *_scale_prior(given[scale], scale))


def _scale_prior(given: object, variable: str) -> tuple[priors.ScalePrior, Document]:
    name, parameters = _described(given)
    if name not in SCALE_LAWS:
        raise InputError(
            f"The prior of {variable!r} is {name}. Give one of SciPy's {listing(SCALE_LAWS)} "
            "with its parameters, such as scipy.stats.halfnorm(scale=5)."
        )
    law = SCALE_LAWS[name]
    about = f"of the prior of {variable!r}"
    _require_only(parameters, [key for key in (law.shape, "loc", "scale") if key], about)
    low = number(parameters.get("loc", 0), f"The loc {about}", least=0)
    scale = number(parameters.get("scale", 1), f"The scale {about}")
    own = {}
    if law.has_loc:
        own["loc"] = low
    elif low:
        raise InputError(
            f"The prior of {variable!r} starts at {low:g}, and not at 0: SciPy takes that argument "
            f"for the loc. Name the scale, as in scale={low:g}."
        )
    if law.shape:
        shape = parameters.get(law.shape)
        own[law.shape] = number(shape, f"The {law.shape} {about}", MIN_PRIOR, law.largest_shape)
    own["scale"] = scale
    return law.exact(priors, **own), {"name": name, "parameters": own}


def _require_only(given: Mapping[str, object], known: list[str], about: str) -> None:
    if unknown := [key for key in given if key not in known]:
        raise InputError(f"The key {unknown[0]!r} {about} is not known. Use {listing(known)}.")


def parameters_of(frozen: Any) -> Document:
    """Return the parameters of one of SciPy's frozen distributions, by name."""
    names = [*(frozen.dist.shapes or "").replace(",", " ").split(), "loc", "scale"]
    return dict(zip(names, frozen.args, strict=False)) | frozen.kwds


def _described(dist: Any) -> tuple[str, Mapping[str, object]]:
    """Return a distribution's name and parameters. SciPy takes a second to import, so it is not."""
    if isinstance(dist, Mapping):
        _require_only(dist, ["name", "parameters"], "of a prior")
        if "name" in dist and isinstance(dist.get("parameters"), Mapping):
            return str(dist["name"]), dist["parameters"]
    if hasattr(dist, "dist") and hasattr(dist, "kwds"):
        return dist.dist.name, parameters_of(dist)
    kind = type(dist).__name__
    if kind in ("Normal", "StandardNormal") and hasattr(dist, "icdf"):
        return "norm", {"loc": dist.mu, "scale": dist.sigma}
    if kind == "Uniform" and hasattr(dist, "icdf"):
        return "uniform", {"loc": dist.a, "scale": dist.b - dist.a}
    return f"a {kind}", {}
