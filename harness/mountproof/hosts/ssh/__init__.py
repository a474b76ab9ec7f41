"""Hosts made of namespaces on the machines of an inventory, each cluster's supervisor behind an SSH connection."""
