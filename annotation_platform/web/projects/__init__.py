"""The pages for projects, their members and their background jobs."""
