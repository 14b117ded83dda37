"""Importances from any scikit-learn-compatible model."""
