"""The built-in forest: Numba kernels on plain arrays."""
