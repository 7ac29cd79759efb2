"""A user's own model, as ``--model`` names it. Only this option ever says which code runs."""

import re
from pathlib import Path
from typing import Any, NamedTuple

from conjucheck.base.errors import InputError
from conjucheck.base.imports import imported
from conjucheck.core.abilities import StanModel
from conjucheck.core.problem import Problem
from conjucheck.frontends.registry import is_model, require_model

_STAN = re.compile(r"(.*?\.stan)(?:=(.+))?", re.IGNORECASE | re.DOTALL)
_FORMS = "Give a file such as m.stan, or module:name for a model in Python."


class ModelReference(NamedTuple):
    """A Stan program with the file of its data, or the name of a Python object."""

    text: str
    program: Path | None = None
    data: Path | None = None

    @classmethod
    def of(cls, text: str, data: Path | None) -> "ModelReference":
        """Read ``m.stan``, ``m.stan=d.json`` or ``module:name``, beside any ``--data``."""
        if (stan := _STAN.fullmatch(text)) is None:
            if ":" not in text:
                raise InputError(f"--model is {text!r}. {_FORMS}")
            if data is not None:
                raise InputError(f"--data is for a Stan program, and {text} holds its own data.")
            return cls(text)
        if stan[2] and data is not None:
            raise InputError(f"--model {text} names its data already. Leave out --data.")
        return cls(text, Path(stan[1]), Path(stan[2]) if stan[2] else data)

    @property
    def name(self) -> str:
        """What a suite and its baseline call the model."""
        if self.program is None:
            return self.text.rpartition(":")[2]
        has_own_data = self.data and "=" in self.text and self.data.stem != self.program.stem
        return (
            f"{self.program.stem}-{self.data.stem}"
            if self.data and has_own_data
            else self.program.stem
        )

    def loaded(self) -> Any:
        """Return the model, or the problem that the name stands for."""
        return StanModel(self.program, self.data) if self.program else self._imported()

    def _imported(self) -> object:
        try:
            found = imported(self.text)
            found = found() if callable(found) and not is_model(found) else found
        except (Exception, SystemExit) as error:
            raise InputError(
                f"The model {self.text!r} cannot be loaded: {type(error).__name__}: {error}. "
                "Name a model, or a function without arguments that returns one."
            ) from error
        return found if isinstance(found, Problem) else require_model(found)
