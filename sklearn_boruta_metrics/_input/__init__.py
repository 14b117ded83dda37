"""X, y, weights and groups as users have them, checked once."""
