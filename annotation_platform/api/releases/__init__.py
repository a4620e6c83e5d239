"""The routes for releases and their exports."""
