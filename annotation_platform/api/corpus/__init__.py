"""The routes for listings, imports and cleaning."""
