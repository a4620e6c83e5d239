"""Accounts, projects, members, labels, the audit log and background jobs."""
