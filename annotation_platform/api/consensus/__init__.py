"""The routes for making a consensus and comparing methods."""
