"""Shows verdicts to people and to programs. It reads judged histories, and never a live cluster."""
