"""All that knows Nomad's own formats and how they differ between versions. Raw JSON stops here."""
