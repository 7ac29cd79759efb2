"""The columns that say something about a draw, and are no variable of the model."""

import re
from collections.abc import Iterable, Mapping, Sequence

from numpy.typing import ArrayLike

type Columns = Mapping[str, ArrayLike]

# Each in order of preference: R's .draw runs on across the chains, and .iteration does not.
CHAIN_NAMES = ("chain", "chains", "chainid", "chainindex", "chainnumber", "chainno", "walker")
DRAW_NAMES = ("iteration", "iter", "draw", "step")
DIVERGENCE_NAMES = ("divergent", "diverging", "numericalerror")
GRADIENT_NAMES = ("nleapfrog", "nsteps", "numsteps")
LOG_WEIGHT_NAMES = ("logweight", "logweights", "logwt", "logw", "logimportanceweight")
WEIGHT_NAMES = (*LOG_WEIGHT_NAMES, "weight", "weights", "importanceweight", "importanceweights")
LOG_LIKELIHOOD_NAMES = ("logl", "loglike", "loglik", "loglikelihood", "lnl", "lnlike")
LOG_DENSITY_NAMES = ("lp", "logp", "potentialenergy")
WARM_UP_NAMES = ("inwarmup", "iswarmup", "warmup", "tuning", "tune", "isadapt")
# Its log densities, from which its temperature can be told.
COBAYA_NAMES = ("minuslogpost", "minuslogprior", "chi2")

_STATISTICS = (
    *DIVERGENCE_NAMES,
    *GRADIENT_NAMES,
    *WEIGHT_NAMES,
    *LOG_LIKELIHOOD_NAMES,
    *LOG_DENSITY_NAMES,
    *WARM_UP_NAMES,
    *COBAYA_NAMES,
)
PER_DRAW_NAMES = (*CHAIN_NAMES, *DRAW_NAMES, *_STATISTICS)


def bare(name: str) -> str:
    """Return what .chain, Chain, chain_ and chain__ have in common."""
    return re.sub(r"[\W_]", "", name.casefold())


def is_bookkeeping(name: str) -> bool:
    """Tell such a column, or one of Stan's statistics, by its heading."""
    return bare(name) in ("", "index", "unnamed0", *PER_DRAW_NAMES) or name.endswith("__")


def is_statistic(name: object) -> bool:
    """Tell a weight, a flag or a count of the sampler's by its heading."""
    return isinstance(name, str) and bare(name) in _STATISTICS


def is_counter(name: object) -> bool:
    """Tell the number of the chain or of the draw by its heading."""
    return isinstance(name, str) and bare(name) in CHAIN_NAMES + DRAW_NAMES


def find_columns(names: Mapping[int, str], known: Sequence[str]) -> list[int]:
    """Return the positions of the `known` headings, best first.

    R's .chain and Stan's chain__ go before a plain name, which a variable may have too.
    """

    def rank(at: int) -> tuple[bool, int]:
        return names[at] == names[at].strip("._"), known.index(bare(names[at]))

    return sorted((at for at, name in names.items() if bare(name) in known), key=rank)


def heading_among(names: Iterable[str], known: Sequence[str]) -> str:
    """Return the best of the `known` headings as it is written, or else an empty string."""
    by_position = dict(enumerate(names))
    return next((by_position[at] for at in find_columns(by_position, known)), "")
