"""Tags that only some templates load."""
