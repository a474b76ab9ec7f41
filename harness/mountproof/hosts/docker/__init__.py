"""Hosts that are Docker containers. All that passes between us and them goes through the engine's API."""
