"""The pages for machines and pre-annotation."""
