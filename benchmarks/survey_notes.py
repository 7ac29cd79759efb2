"""Why a sampler fails, by sampler and problem; None stands for any. docs/survey.md has more."""

EXPLAINED = {
    ("emcee DESnooker", None): "bug",
    ("zeus", "wall"): "limit",
    (None, "eight-schools-centred"): "limit",
    (None, "two-modes"): "limit",
    (None, "far-modes"): "limit",
}
