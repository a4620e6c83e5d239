"""The routes for projects, their members and their background jobs."""
