"""Randomised trees that are grown, scored and dropped."""
