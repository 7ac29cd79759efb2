"""A discrepancy between draws and their posterior, and an explanation of one."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Self

from conjucheck.base.vocabulary import spoken


class _Name(StrEnum):
    """A fixed name that shows as the plain text that it is."""

    def __repr__(self) -> str:
        return repr(self.value)


class Kind(_Name):
    """The check that a finding comes from."""

    INVALID_DRAWS = "invalid draws"
    WRONG_MODEL = "wrong model"
    OTHER_MODEL = "other model"
    WRONG_SUMMARY = "wrong summary"
    REPEATED_CHAIN = "repeated chain"
    STRAY_CHAIN = "stray chain"
    STILL_VARIABLE = "still variable"
    OUTLIER = "outlier"
    VALLEY = "valley"
    UNVISITED_REGION = "unvisited region"
    LOCATION = "location"
    SPREAD = "spread"
    OVERALL_SPREAD = "overall spread"
    JOINT_LOCATION = "joint location"
    JOINT_SPREAD = "joint spread"
    TAIL = "tail"
    SHAPE = "shape"
    DEPENDENCE = "dependence"
    ROUNDED_DEPENDENCE = "rounded dependence"
    COMBINATION = "combination"
    DRIFT = "drift"
    POOLED_LOCATION = "pooled location"
    POOLED_SPREAD = "pooled spread"
    POOLED_OVERALL_SPREAD = "pooled overall spread"
    POOLED_JOINT_LOCATION = "pooled joint location"
    POOLED_JOINT_SPREAD = "pooled joint spread"
    POOLED_TAIL = "pooled tail"
    POOLED_SHAPE = "pooled shape"
    POOLED_LOCATION_SCATTER = "pooled location scatter"
    POOLED_SPREAD_SCATTER = "pooled spread scatter"


class Unit(_Name):
    """What the size of a finding is measured in."""

    SD = "exact sd"
    SD_FRACTION = "fraction of the exact sd"
    DRAWS_SD = "sd of the draws"
    SCORE = "normal score"
    ROBUST_SD = "exact IQR / 1.349"
    IQR_FRACTION = "fraction of the exact IQR"
    PROBABILITY = "probability"
    CORRELATION = "correlation"
    LOG_DENSITY = "log density"
    COUNT = "count"


@dataclass(frozen=True)
class Finding:
    """One discrepancy between the draws and the exact posterior.

    Attributes
    ----------
    kind : Kind
    quantity : str
        The variable, or the function of several, that it is about.
    p_value : float
        Corrected for all checks together. It is 0 for what cannot happen by chance.
    text : str
    size : float
        The figure that the text gives, in `unit`. It is negative for too low or too narrow.
    unit : Unit
    """

    kind: Kind
    quantity: str
    p_value: float
    text: str
    size: float
    unit: Unit

    @classmethod
    def about(
        cls, kind: Kind, quantity: str, p_value: float, what: str, size: float, unit: Unit
    ) -> Self:
        """Return a finding whose text names the quantity, and then says `what` is wrong."""
        return cls(kind, quantity, p_value, f"{spoken(quantity)}: {what}", size, unit)


@dataclass(frozen=True)
class Cause:
    """An explanation that the failing draws fit."""

    name: str
    text: str
