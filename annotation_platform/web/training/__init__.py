"""The pages for training models and using them."""
