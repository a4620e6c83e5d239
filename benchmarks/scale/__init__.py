"""A large project on PostgreSQL: its pages, its jobs, and a crowd at work on it."""
