"""Guideline versions and gold questions."""
