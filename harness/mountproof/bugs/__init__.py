"""Says which known bug, if any, caused a finding. It knows nothing of scenarios and waivers."""
