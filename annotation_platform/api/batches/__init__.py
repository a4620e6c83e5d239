"""The routes for making batches and following them."""
