"""Clusters that stay up: the process that owns one serves it, and other commands reach it through a private socket."""
