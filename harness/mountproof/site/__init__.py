"""Turns a site's own jobs, volumes and agent settings into a profile and scenarios."""
