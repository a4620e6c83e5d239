"""A language model as a machine: where its text goes, its calls, and what they cost."""
