"""Shows verdicts to people and to programs. Reports read saved histories, and never a live cluster."""
