"""Looking after a whole installation: its health, its backups, and restoring one.

It may import every layer but `web`, `api` and `cli`.
"""
