"""Which front end reads a model. Nothing here loads a modelling library."""

import sys
from typing import Any

from conjucheck.core.density import Density


def is_model(given: object) -> bool:
    """Tell whether something is a model, in any language that can be solved."""
    return _pymc_model(given) is not None


def density_of(model: object) -> Density:
    """Return a model's density."""
    from conjucheck.frontends.pymc.model import PyMCDensity

    return PyMCDensity(_pymc_model(model))


def _pymc_model(given: Any) -> Any:
    """Return a ``pm.Model`` as it is, and Bambi's model as the one that it builds."""
    if "bambi" in sys.modules and isinstance(given, sys.modules["bambi"].Model):
        if not given.built:
            given.build()
        return given.backend.model
    is_pymc = "pymc" in sys.modules and isinstance(given, sys.modules["pymc"].Model)
    return given.root if is_pymc else None
