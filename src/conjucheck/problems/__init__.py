"""Problems: data, a prior, the exact answer, and how to hold draws against it."""
