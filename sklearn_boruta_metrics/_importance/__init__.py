"""Thin adapters that answer a run: the built-in engine, a callable or another model."""
