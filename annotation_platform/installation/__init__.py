"""Looking after a whole installation: its health, its backups and their restoring."""
