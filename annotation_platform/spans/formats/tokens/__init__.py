"""What the formats with a tag for each token share: finding the columns, and reading the tags."""
