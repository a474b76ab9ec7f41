"""Looks for bugs that have no scenario: worlds and moves make walks, and an exploration runs them."""
