"""What is wanted from a source of draws, and what the user said about that source."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from numpy.typing import ArrayLike

from conjucheck.base.errors import InputError
from conjucheck.core.variables import Variable, VarName, renamed, split_names
from conjucheck.inputs.arguments import is_number
from conjucheck.inputs.draws.pairing import plain_or_labelled

# As `weight_column`, this says that the draws have no weights.
NO_WEIGHTS = "none"


@dataclass(frozen=True, eq=False)
class Selection:
    """A problem's variables, with the arguments of `conjucheck.check` that describe the draws."""

    ours: Sequence[Variable]
    var_name: VarName = None
    log_weights: ArrayLike | None = None
    weight_column: str | None = None
    discard: float = 0

    def __post_init__(self) -> None:
        object.__setattr__(self, "log_weights", plain_or_labelled(self.log_weights))
        renamed(self.ours, self.var_name)
        if not isinstance(self.weight_column, str | None):
            raise InputError(
                f"weight_column is {self.weight_column!r:.40}. Give a name, or {NO_WEIGHTS!r}."
            )
        discard = self.discard
        if not (is_number(discard) and discard >= 0 and (discard < 1 or discard % 1 == 0)):
            raise InputError(
                f"discard is {self.discard!r:.40}. Give a number of draws, such as 500, or a share "
                "of each chain, such as 0.3."
            )

    @cached_property
    def variables(self) -> tuple[Variable, ...]:
        """The variables under the names that the draws have for them."""
        return renamed(self.ours, self.var_name)

    @cached_property
    def pieces(self) -> dict[str, tuple[str, ...]]:
        """The user's names for each variable that their draws hold in several pieces."""
        return split_names(self.ours, self.var_name)

    @property
    def names(self) -> dict[str, str]:
        """The user's name for each variable, and for each entry, that `var_name` names."""
        found = {}
        for ours, theirs in zip(self.ours, self.variables, strict=True):
            if ours.name != theirs.name:
                found[ours.name] = theirs.name
            # Where a piece is a vector, only the draws can tell which entries it has.
            elif len(pieces := self.pieces.get(ours.name, ())) == ours.size:
                found |= dict(zip(ours.labels, pieces, strict=True))
        return found

    @property
    def is_renamed(self) -> bool:
        """Whether the user named any variable."""
        return bool(self.pieces) or self.variables != tuple(self.ours)
