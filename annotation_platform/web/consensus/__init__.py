"""The pages for making a consensus and comparing methods."""
