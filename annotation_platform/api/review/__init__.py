"""The routes for expert review and the audit."""
