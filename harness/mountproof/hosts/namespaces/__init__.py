"""Hosts made of Linux namespaces, by a keeper (`inside.keeper`) on this machine or on another."""
