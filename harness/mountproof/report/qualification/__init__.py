"""Works out from the results of a run what an upgrade to a candidate build would change."""
