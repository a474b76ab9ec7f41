"""Applies steps to a live cluster and records what the witnesses see. The only layer that does."""
