"""How rows belong together, as given or as found, and the shuffles that respect it."""
