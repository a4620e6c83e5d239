"""The routes for machines and pre-annotation."""
