"""Check MCMC draws against an exact posterior.

The public names are listed in ``__init__.pyi``. They load on first use, because pytest imports this
package in every run.
"""

from importlib import import_module

import lazy_loader

_lazy_attribute, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    return _lazy_attribute(name)
