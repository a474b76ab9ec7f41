"""Searches that run many cases.

`explore` looks for bugs, `shrink` shortens a scenario, and `bisect` finds a release.
"""
