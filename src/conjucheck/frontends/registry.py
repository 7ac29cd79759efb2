"""Which front end reads a model. Nothing here loads a modelling library."""

import sys
from typing import Any

from conjucheck.core.density import Density


def _is_from(library: str, given: object) -> bool:
    return library in sys.modules and isinstance(given, sys.modules[library].Model)


def is_pymc(given: object) -> bool:
    """Tell whether something is a ``pm.Model``."""
    return _is_from("pymc", given)


def is_model(given: object) -> bool:
    """Tell whether something is a model, in any language that can be solved."""
    return is_pymc(given) or _is_from("bambi", given)


def density_of(model: Any) -> Density:
    """Return a model's density."""
    if _is_from("bambi", model):
        from conjucheck.frontends.pymc.bambi import bambi_density

        return bambi_density(model)
    from conjucheck.frontends.pymc.model import PyMCDensity

    return PyMCDensity(model.root)
