"""The routes for annotators, who need no account."""
