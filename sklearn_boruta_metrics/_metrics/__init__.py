"""Regression metrics and their scorers. Nothing here imports Numba."""
