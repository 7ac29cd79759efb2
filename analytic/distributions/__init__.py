"""One-dimensional distributions and their mixtures: CDFs, quantiles and intervals."""
