"""The pages for gold questions and annotators' contests of them."""
