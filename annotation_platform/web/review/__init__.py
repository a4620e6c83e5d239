"""The pages for expert review and the audit."""
