"""The words for quantities and for their errors, and what the abbreviations mean."""

from typing import Self

MCSE = "MCSE is the Monte Carlo standard error."
INTERVALS = "ETI is the equal-tailed interval, and HDI the highest-density interval."
ESS = "ESS is the effective sample size."
STICKS = "A stick-breaking share is a share divided by the sum of itself and all larger ones."
NORMAL_SCORES = (
    "A normal score is a draw passed through its exact CDF and then the standard normal's inverse."
)
ON_SCORES = ", in normal scores"


class Quantity(str):
    """A function of the draws that is no variable. As text, it is the name that JSON stores.

    Attributes
    ----------
    words : str
        What a reader sees in place of that name.
    scores : tuple of str
        For a product of two joint scores, their names.
    """

    words: str
    scores: tuple[str, ...]

    def __new__(cls, name: str, words: str = "", scores: tuple[str, ...] = ()) -> Self:
        """Attach the words and the scores to the name."""
        quantity = super().__new__(cls, name)
        quantity.words = words or name
        quantity.scores = scores
        return quantity


class Radius(Quantity):
    """The length of a run of joint scores."""


RADIUS = Radius("distance from the centre", "the distance from the posterior's centre")
LOG_LIKELIHOOD = Quantity("log likelihood", "the log likelihood")
EVENNESS = Quantity("evenness of the shares", "the product of the shares")


def spoken(name: str) -> str:
    """Return a label or a quantity in plain words. A numbered category is no figure."""
    if isinstance(name, Quantity):
        return name.words
    return f"category {name}" if name.isdigit() else name


def describe_location(shift: float, subject: str = "the draws lie") -> str:
    """Describe a shift, given in standard deviations."""
    size = f"{abs(shift):.2g}" if abs(shift) < 10 else f"{abs(shift):,.0f}"
    return f"{subject} {size} sd too {'high' if shift > 0 else 'low'}"


def describe_radius(shift: float) -> str:
    """Describe a shift of the distance from the centre, given as a normal score."""
    return f"the draws are too {'scattered' if shift > 0 else 'concentrated'}"


def describe_spread(ratio: float, subject: str = "the spread is") -> str:
    """Describe the ratio of a standard deviation to the exact one."""
    if ratio > 1000:  # scores are cut off, so the figure would be too low
        return f"{subject} more than 1,000 times too wide"
    if ratio > 2:
        return f"{subject} {ratio:,.1f} times too wide"
    return f"{subject} {abs(ratio - 1):.1%} too {'wide' if ratio > 1 else 'narrow'}"


ONLY_PARAMETERS = "Only the model's parameters were judged."
