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
# Rows x columns of a regression's or a multivariate normal's data: 0.8 GB as float64.
MAX_DATA = 100_000_000
# Decomposing so many predictors, or the precision of so many variables, takes about a minute.
MAX_PREDICTORS, MAX_FEATURES = 1000, 100
# Each rate's marginal is a mixture with a component for every possible change point.
MAX_PERIODS = 20_000
# Every density of a mixture prior costs one Dirichlet for each component.
MAX_COMPONENTS = 100
# More chains than this are nearly always draws on the wrong axis.
MAX_CHAINS = 10_000
# Over a day of fits.
MAX_SIMULATIONS = 1_000_000
# Chains x draws x categories: 1.6 GB as float64.
MAX_VALUES = 200_000_000
# Seconds for one run of a suite or a calibration, unless the user allows more.
TIMEOUT = 300.0
# Seconds for solving a model, unless the user allows more.
SOLVING_TIMEOUT = 120.0
