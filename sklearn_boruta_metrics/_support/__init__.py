"""Plumbing that several layers share. It knows nothing of Boruta."""
