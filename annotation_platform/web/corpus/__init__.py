"""The pages for listings, imports and cleaning."""
