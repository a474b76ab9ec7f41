"""What the witnesses saw during a case, and its file format."""
