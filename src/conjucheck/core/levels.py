"""The probabilities and the sizes of error that users choose."""

from dataclasses import dataclass
from numbers import Real
from typing import Self

from conjucheck.base.errors import InputError

FALSE_ALARM = 0.001
CI_PROB = 0.95


@dataclass(frozen=True)
class Levels:
    """How draws are judged and summarised."""

    tolerance: float | None = None
    false_alarm: float = FALSE_ALARM
    ci_prob: float = CI_PROB

    def __post_init__(self) -> None:
        validate_levels(self.false_alarm, self.ci_prob)
        validate_error_size("tolerance", self.tolerance)

    @classmethod
    def at_rate(cls, false_alarm: float) -> Self:
        """Return the levels of an inner test, whose rate may be below any that a user may ask."""
        levels = cls()
        object.__setattr__(levels, "false_alarm", false_alarm)
        return levels


def validate_levels(false_alarm: float = FALSE_ALARM, ci_prob: float = CI_PROB) -> None:
    """Raise `InputError` unless both probabilities are usable."""
    for name, value, low, high, example in (
        ("false-alarm rate", false_alarm, 1e-12, 0.5, FALSE_ALARM),
        ("interval probability", ci_prob, 0.01, 0.999999, CI_PROB),
    ):
        if not isinstance(value, Real) or not low <= value <= high:
            raise InputError(
                f"The {name} is {value!r}. Give a probability from {low:g} to {high:g}, "
                f"such as {example}."
            )


def validate_error_size(name: str, size: float | None) -> None:
    """Raise `InputError` unless a tolerance or a resolution is usable, or None."""
    if size is not None and (
        isinstance(size, bool) or not isinstance(size, Real) or not 1e-6 <= size <= 1
    ):
        raise InputError(
            f"The {name} is {size!r}. Give a number above 0 and up to 1: 0.1 stands for 0.1 "
            "standard deviations in a mean, and for 10% in a standard deviation."
        )


DEFAULT_LEVELS = Levels()
