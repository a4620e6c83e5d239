"""The pages for releases and their exports."""
