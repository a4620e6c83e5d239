"""The pages for making batches and following them."""
