"""Says what two builds did differently in the same scenarios, whether or not a rule was broken."""
