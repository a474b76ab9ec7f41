"""Names the release at which a scenario's findings change."""
