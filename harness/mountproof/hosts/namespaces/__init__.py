"""Hosts made of Linux namespaces, by a supervisor (`inside.supervisor`) on this machine or on another."""
