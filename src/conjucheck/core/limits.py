"""The sizes past which input is refused. docs/reference.md lists them for users."""

# Sizes at which `exact`, and a check of 4 x 1000 draws, still take less than a minute.
MAX_CATEGORIES = 100_000
MAX_SAMPLED_CATEGORIES = 10_000
# Room for a few counts of 1e12 each; the closed forms are tested up to here.
MAX_TOTAL = 1e13
# Below this, over 93% of an empty category's draws underflow to 0.
MIN_PRIOR = 1e-4
# An exposure or a prior's rate, or 1 over it: the square of their ratio still fits a float.
MAX_SCALE = 1e30
# Each group has two categories or more, so draws of more groups are past the limit anyway.
MAX_GROUPS = 5_000
# More chains than this are nearly always draws on the wrong axis.
MAX_CHAINS = 10_000
# Over a day of fits.
MAX_SIMULATIONS = 1_000_000
# Chains x draws x categories: 1.6 GB as float64.
MAX_VALUES = 200_000_000
# Seconds for one run of a suite or a calibration, unless the user allows more.
TIMEOUT = 300.0
