"""The pages for annotators, their pools and their trust."""
