"""How to sample: the settings that travel together from the user to a sampler."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from conjucheck.core.variables import VarName

if TYPE_CHECKING:
    from pymc import Model

# A name, "module:function", or ``function(problem, *, draws, chains, seed, **options)``.
type Sampler = str | Callable[..., object]


@dataclass(frozen=True)
class RunSettings:
    """The arguments of `conjucheck.compare` that concern the sampler."""

    draws: int
    chains: int
    tune: int | None = None
    seed: int = 0
    options: Mapping[str, Any] = field(default_factory=dict)
    model: "Model | None" = None
    var_name: VarName = None
    fault: str | None = None
    progress: bool = False


@dataclass(frozen=True)
class Fit:
    """A sampler's draws, the time that it spent once compiled, and the warm-up that it used."""

    data: Any
    sampling_seconds: float
    tune: int | None = None
    log_evidence: float | None = None
    notes: tuple[str, ...] = ()
