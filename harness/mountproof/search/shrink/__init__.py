"""Shortens a failing scenario. `parts` says what can be removed, `removals` in which order, and `shrinker` tries it."""
