"""Runs that train a model on a release, and what the model then does for the project."""
