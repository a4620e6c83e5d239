"""Stored agreement and consensus, kept in step with the answers."""
