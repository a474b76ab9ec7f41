"""Cuts a scenario down: its parts, which of them to try leaving out, and the loop that tries."""
