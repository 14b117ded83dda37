"""Regression metrics, their scorers and a report of them all. Nothing here imports Numba."""
