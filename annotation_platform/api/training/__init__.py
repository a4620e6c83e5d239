"""The routes for training models and using them."""
