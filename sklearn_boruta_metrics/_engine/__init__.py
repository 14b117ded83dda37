"""The built-in source of evidence: the binned table, and the Numba kernels that score it."""
