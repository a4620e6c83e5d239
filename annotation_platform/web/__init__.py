"""Server-rendered pages: thin ways in, one module a subject."""
