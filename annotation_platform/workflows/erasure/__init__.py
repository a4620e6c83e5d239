"""Erasing who an annotator is, or a whole project."""
