from .cdf_error import plot_cdf_error as plot_cdf_error
from .convergence import plot_convergence as plot_convergence
from .densities import plot_densities as plot_densities
from .intervals import plot_intervals as plot_intervals
from .matrix import plot_matrix as plot_matrix
from .ranks import plot_ranks as plot_ranks
