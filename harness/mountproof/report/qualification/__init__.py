"""What an upgrade to a candidate build would change, worked out from the results of a run."""
