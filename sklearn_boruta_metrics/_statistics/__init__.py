"""Textbook statistics on plain arrays, and the constants that set error rates."""
