"""Hosts made of namespaces on the machines of an inventory. Each cluster's supervisor is reached over SSH."""
