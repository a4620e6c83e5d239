"""The REST API: thin ways in, one module a subject."""
