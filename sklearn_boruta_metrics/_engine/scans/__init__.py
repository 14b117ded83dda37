"""Exact evidence: every row, every cut of every column, and every pair of columns."""
