"""The routes for annotators, their pools and their trust."""
