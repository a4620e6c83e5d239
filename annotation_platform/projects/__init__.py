"""Accounts, projects, members, labels, the audit log and background jobs.

Every other table belongs to a project. This package may import only `db` and `spans`.
"""
