"""Hosts made of namespaces on the machines of an inventory, each cluster's keeper behind an SSH connection."""
