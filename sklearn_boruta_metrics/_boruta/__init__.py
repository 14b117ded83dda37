"""Shadows, runs, hits and the test on them. Nothing here knows of forests or of frames."""
