"""Looks for bugs that have no scenario.

A walk is a generated scenario, which is made of a random setup and a series of moves. An exploration runs walks, and
shrinks each kind of finding to a reproducer.
"""
