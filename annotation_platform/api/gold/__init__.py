"""The routes for gold questions and annotators' contests of them."""
