"""The `crowdspan` command, one module a subject."""
