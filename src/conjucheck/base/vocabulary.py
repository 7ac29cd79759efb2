"""The words that a reader sees for the names that JSON stores, and what the abbreviations mean."""

_WORDS = {
    "all together": "all parameters together",
    "distance from the centre": "the distance from the posterior's centre",
    "evenness of the shares": "the product of the shares",
    "peakedness": "kurtosis",
    "skew": "skewness",
    "toward the prior": "the direction of the prior mean",
}
_PHRASES = {"the extremeness of ": "the absolute normal score of "}

MCSE = "MCSE is the Monte Carlo standard error."
INTERVALS = "ETI is the equal-tailed interval, and HDI the highest-density interval."
ESS = "ESS is the effective sample size."
STICKS = "A stick-breaking share is a share divided by the sum of itself and all larger ones."
NORMAL_SCORES = (
    "A normal score is a draw passed through its exact CDF and then the standard normal's inverse."
)


def spoken(name: str) -> str:
    """Return a quantity's name in plain words. A numbered category must not read as a figure."""
    for stored, words in _PHRASES.items():
        name = name.replace(stored, words)
    return f"category {name}" if name.isdigit() else _WORDS.get(name, name)
