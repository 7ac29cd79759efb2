"""The effects that tests find, in words."""

RADIUS = "distance from the centre"
ON_SCORES = ", in normal scores"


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
