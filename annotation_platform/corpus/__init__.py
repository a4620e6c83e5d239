"""Listings, and how they come in."""
