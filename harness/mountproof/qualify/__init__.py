"""Decides whether a candidate qualifies, from what showed on which build."""
