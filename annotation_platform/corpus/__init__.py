"""Listings, and how they come in: imports, cleaning and search.

It may import `projects` and the layers below it. File formats and cleaning rules are in `spans`.
"""
