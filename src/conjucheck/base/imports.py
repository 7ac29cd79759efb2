"""Find the object that a user names as module:name."""

import os
import pkgutil
import sys
from pathlib import Path


def imported(reference: str) -> object:
    """Import it. The module may also be given by its path, as in models/schools.py:model."""
    module, _, name = reference.rpartition(":")
    # A console script does not look in the working directory, where people keep their module.
    folder = Path.cwd()
    if module.endswith(".py"):
        folder, module = Path(module).resolve().parent, Path(module).stem
    if os.fspath(folder) not in sys.path:
        sys.path.append(os.fspath(folder))
    return pkgutil.resolve_name(f"{module}:{name}")
