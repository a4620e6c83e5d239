"""Batches, HITs, assignments and answers."""
