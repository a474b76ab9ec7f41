"""Searches that run many cases: for a bug, for its shortest scenario, and for the release that brought it."""
