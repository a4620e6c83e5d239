"""Where annotators come from."""
