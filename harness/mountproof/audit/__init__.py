"""Reads a cluster that mountproof did not start, changes nothing there, and makes a history of what it sees."""
