"""Which front end reads a model. Nothing here loads a modelling library until it is needed."""

import pkgutil
import sys
from importlib.util import find_spec
from typing import Any

from conjucheck.base.errors import InputError, UnsupportedError
from conjucheck.core.abilities import StanModel
from conjucheck.core.density import Density
from conjucheck.frontends.wrappers import DensityModel, NumPyroModel

_MODEL_KINDS = "a pm.Model, a StanModel, a NumPyroModel or a DensityModel"
_OWN_KINDS = {
    StanModel: "stan.model:StanDensity",
    NumPyroModel: "numpyro:NumPyroDensity",
    DensityModel: "function:FunctionDensity",
}
_LIBRARIES = {"pymc": "pymc.model:PyMCDensity", "bambi": "pymc.bambi:bambi_density"}


def _is_from(library: str, given: object) -> bool:
    return library in sys.modules and isinstance(given, sys.modules[library].Model)


def _reader_of(given: object) -> str | None:
    readers = [reader for kind, reader in _OWN_KINDS.items() if isinstance(given, kind)]
    readers += [reader for library, reader in _LIBRARIES.items() if _is_from(library, given)]
    return readers[0] if readers else None


def is_pymc(given: object) -> bool:
    """Tell whether something is a ``pm.Model``."""
    return _is_from("pymc", given)


def is_model(given: object) -> bool:
    """Tell whether something is a model, in any language that can be solved."""
    return _reader_of(given) is not None


def require_model[Given](given: Given) -> Given:
    """Return a model, or raise `InputError` if it is none."""
    if not is_model(given):
        raise InputError(f"The model is a {type(given).__name__}. Give {_MODEL_KINDS}.")
    return given


def density_of(model: Any) -> Density:
    """Return a model's density, or raise `InputError` if it is no model."""
    reader = _reader_of(require_model(model))
    if isinstance(model, NumPyroModel) and find_spec("numpyro") is None:
        raise UnsupportedError("NumPyro is not installed. Install conjucheck's 'numpyro' extra.")
    return pkgutil.resolve_name(f"{__package__}.{reader}")(model)
