"""Hosts that are Docker containers. The harness reaches them only through the engine's API."""
