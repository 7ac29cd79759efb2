"""How to sample: the settings that travel together from the user to a sampler."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from conjucheck.base.errors import InputError, listing
from conjucheck.core.abilities import HasModel, require
from conjucheck.core.problem import Problem
from conjucheck.core.variables import VarName

if TYPE_CHECKING:
    from pymc import Model

# A name, "module:function", or ``function(problem, *, draws, chains, seed, **options)``.
type Sampler = str | Callable[..., object]
# With any of these options, PyMC does not set up its NUTS itself.
OWN_STEP = ("step", "scaling", "potential")


@dataclass(frozen=True)
class RunSettings:
    """The arguments of `conjucheck.compare` that concern the sampler."""

    draws: int
    chains: int
    tune: int | None = None
    seed: int = 0
    options: Mapping[str, Any] = field(default_factory=dict)
    model: Any = None  # any language reaches `compare`, and only PyMC's a sampler
    var_name: VarName = None
    fault: str | None = None
    progress: bool = False

    def model_of(self, problem: Problem) -> "Model":
        """Return the user's own PyMC model, or else a new one of the problem."""
        return require(problem, HasModel).model() if self.model is None else self.model

    def flat_options(self) -> dict[str, Any]:
        """Return the options of a named sampler, with those under "nuts" among the rest."""
        options = dict(self.options)
        nested = options.pop("nuts", {})
        if not isinstance(nested, Mapping):
            raise InputError(f"The option 'nuts' is {nested!r}. Give a dict.")
        if twice := nested.keys() & options.keys():
            raise InputError(f"The option {listing(twice)} is also in 'nuts'. Give it once.")
        return {**options, **nested}

    def for_function(self) -> dict[str, Any]:
        """Return the keywords that the user's function gets, apart from the seed."""
        tune = {} if self.tune is None else {"tune": self.tune}
        return {"draws": self.draws, "chains": self.chains, **self.options, **tune}


@dataclass(frozen=True)
class Fit:
    """A sampler's draws, the time that it spent once compiled, and the warm-up that it used."""

    data: Any  # anything that `check` takes
    sampling_seconds: float
    tune: int | None = None
    log_evidence: float | None = None
    notes: tuple[str, ...] = ()
