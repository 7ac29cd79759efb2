"""Why Mici's default warm-up ends with a tiny step size on `wall`, and what mends it.

Mici tunes on ``accept_stat``, which is 0 for a path that diverges, as one that meets the wall does.
Run it with ``python -m examples.survey.mici_wall``.
"""

import mici
import numpy as np

import conjucheck as cc
from examples.survey.starts import starts

WALL = cc.named_problem("wall")


def tuned_on(statistic, draws, chains):
    adapter = mici.adapters.DualAveragingStepSizeAdapter(
        adapt_stat_func=lambda stats: stats[statistic]
    )
    _, traces, stats = mici.sample_hmc_chains(
        500,
        draws,
        list(starts(WALL, chains, seed=1)),
        lambda x: -WALL.log_density(x),
        grad_neg_log_dens=lambda x: -WALL.gradient(x),
        seed=1,
        display_progress=False,
        adapters=[adapter],
    )
    size = np.mean(stats["step_size"])
    steps = np.mean(stats["n_step"])
    print(f"Tuned on {statistic}, a path has {steps:.0f} steps of size {size:.1g}.")
    return WALL.constrain(np.array(traces["pos"]))


if __name__ == "__main__":
    tuned_on("accept_stat", draws=100, chains=1)
    mended = tuned_on("av_metrop_accept_prob", draws=1000, chains=4)
    print(f"The verdict is then: {cc.check(mended, WALL).verdict}.")
