"""The exact posterior of a user's own model, as a file holds it."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Self

from conjucheck.base.arrays import Floats, Series
from conjucheck.base.documents import Document
from conjucheck.base.errors import listing
from conjucheck.core.abilities import Overview, Setting
from conjucheck.core.posterior import Posterior
from conjucheck.core.problem import Problem
from conjucheck.families.solved import storage
from conjucheck.families.solved.named import Named
from conjucheck.families.solved.posterior import Recorded, SolvedPosterior

_MOST_NAMED = 4
_FROM_FILE = "The solution was read from a file, which holds neither the priors nor the data."


@dataclass(frozen=True)
class Account:
    """What is known of a solution beside its distribution.

    `score_error` is the error of its normal scores. `digest` tells the model and its data from
    others, by the values of its density.
    """

    language: str
    digest: str
    method: str
    accuracy: float
    score_error: float
    log_evidence: float | None
    has_wall: bool
    derived: tuple[str, ...]


class UsersModel(Problem):
    """A user's own model, solved or not. `derived` names what it computes from its parameters."""

    language: str
    derived: tuple[str, ...]
    _digest: str

    def __repr__(self) -> str:
        names = listing(each.name for each in self.posterior.variables)
        return f"{self.family}({self.language}, {names})"

    @property
    def _title(self) -> str:
        count = len(self.posterior.labels)
        size = "1 parameter" if count == 1 else f"{count:,} parameters"
        names = [each.name for each in self.posterior.variables]
        rest = " and others" if len(names) > _MOST_NAMED else ""
        return f"Your {self.language} model, {size} in {', '.join(names[:_MOST_NAMED])}{rest}"

    def _summary(self) -> Mapping[str, object]:
        """Leave out any figures, whose last digits differ between machines."""
        return {
            "family": self.family,
            "language": self.language,
            "variables": {each.name: list(each.shape) for each in self.posterior.variables},
            "density": {"shape": [len(self.posterior.labels)], "sha256": self._digest},
        }

    def _compared_by(self) -> object:
        return self._summary(), self.posterior.labels


class SolvedModel(UsersModel):
    """A model's exact posterior. One that was read from a file no longer has the model's code.

    Attributes
    ----------
    method : str
        What structure was found, and how it was integrated, in plain sentences.
    accuracy : float
        The estimated largest error of a mean or an sd, in sd, and of the log evidence.
    language : str
    derived : tuple of str
        What the model computes from its parameters. Their draws are not judged.
    """

    posterior: SolvedPosterior

    def __init__(
        self, parts: Sequence[Named | Recorded], account: Account, live: Posterior | None = None
    ) -> None:
        """`live` stands in for the recorded part, and knows its joint distribution."""
        self._parts = parts
        self._account = account
        self.method = account.method
        self.language = account.language
        self.derived = account.derived
        self._digest = account.digest
        self.accuracy = account.accuracy
        self.log_evidence = account.log_evidence
        posteriors = [
            each.posterior() if isinstance(each, Named) else live or each for each in parts
        ]
        self.posterior = SolvedPosterior(posteriors, account.score_error, account.has_wall)

    def arguments(self) -> Mapping[str, object]:
        """Return the account of the solution, and its marginal distributions."""
        return {**asdict(self._account), "parts": list(map(storage.stored, self._parts))}

    @classmethod
    def from_arguments(cls, arguments: Document) -> Self:
        """Rebuild the solution, without the model."""
        import msgspec

        parts = list(map(storage.restored, arguments["parts"]))
        return SolvedModel(parts, msgspec.convert(arguments, Account))  # type: ignore[return-value]

    def setting(self) -> Setting:
        """Name the model and the accuracy of its solution."""
        return Setting(self._title, f"solved to about {self.accuracy:.0e} sd", remark=_FROM_FILE)

    def overview(self) -> Overview:
        """Name the posterior, if it has a name."""
        named = [each.sentence() for each in self._parts if isinstance(each, Named)]
        whole = f"{'. '.join(named)}." if len(named) == len(self._parts) <= 3 else ""
        return Overview(f"your {self._account.language} model", whole)

    def solution(self) -> Mapping[str, object]:
        """Return what reports say of how the posterior was found."""
        return {"method": self.method, "accuracy": self.accuracy}

    def joint_scores(self, values: Floats) -> Series | None:
        """Return those scores of (chain, draw, column) values that a file could not work out."""
        for part, (posterior, own) in zip(self._parts, self.posterior.each(values), strict=True):
            if isinstance(part, Recorded) and not posterior.flaws(own):
                joint = posterior.scores(own).joint
                return joint if len(joint) == len(part.joint_names) else None
        return None

    def remember(self, values: Floats, joint: Series) -> None:
        """Keep what `joint_scores` returned for these values."""
        for part, (_, own) in zip(self._parts, self.posterior.each(values), strict=True):
            if isinstance(part, Recorded):
                part.remember(own, joint)
