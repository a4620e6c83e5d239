"""The pages for labels, guideline versions and revisions."""
