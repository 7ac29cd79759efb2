"""The columns that say something about a draw, and are no variable of the model."""

import re
from collections.abc import Sequence

# The headings of the chain, the draw, divergences and gradients, each in order of preference:
# R's .draw runs on across the chains, and .iteration does not.
COUNTERS = (
    ("chain", "chains", "chainid", "chainindex", "chainnumber", "chainno", "walker"),
    ("iteration", "iter", "draw", "step"),
    ("divergent", "diverging", "numericalerror"),
    ("nleapfrog", "nsteps", "numsteps"),
)
LOG_WEIGHT_NAMES = ("logweight", "logweights", "logwt", "logw", "logimportanceweight")
WEIGHT_NAMES = (*LOG_WEIGHT_NAMES, "weight", "weights", "importanceweight", "importanceweights")
LOG_LIKELIHOOD_NAMES = ("logl", "loglike", "loglik", "loglikelihood", "lnl", "lnlike")
WARM_UP_NAMES = ("inwarmup", "iswarmup", "warmup", "tuning", "tune", "isadapt")

# All of those but the numbers of the chain and the draw.
STATISTICS = sum(COUNTERS[2:], WEIGHT_NAMES + LOG_LIKELIHOOD_NAMES + WARM_UP_NAMES)
PER_DRAW_NAMES = sum(COUNTERS[:2], STATISTICS)


def bare(name: str) -> str:
    """Return what .chain, Chain, chain_ and chain__ have in common."""
    return re.sub(r"[\W_]", "", name.casefold())


def is_bookkeeping(name: str) -> bool:
    """Tell such a column, or one of Stan's statistics, by its heading."""
    return bare(name) in ("", "index", "unnamed0", *PER_DRAW_NAMES) or name.endswith("__")


def is_statistic(name: object) -> bool:
    """Tell a weight, a flag or a count of the sampler's by its heading."""
    return isinstance(name, str) and bare(name) in STATISTICS


def find_column(names: dict[int, str], known: Sequence[str]) -> int | None:
    """Return the position of the best of the `known` headings. R's .chain goes before chain."""
    found = [at for at, name in names.items() if bare(name) in known]
    return min(
        found,
        key=lambda at: (known.index(bare(names[at])), names[at] == names[at].strip("._")),
        default=None,
    )
