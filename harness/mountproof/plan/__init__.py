"""Scenario + versions + order -> a flat list of steps. Pure: nothing here starts anything."""
