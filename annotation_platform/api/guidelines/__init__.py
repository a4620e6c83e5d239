"""The routes for labels, guideline versions and revisions."""
