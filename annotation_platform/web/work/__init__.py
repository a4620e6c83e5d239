"""The pages for annotators, who need no account."""
