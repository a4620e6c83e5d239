"""Amazon Mechanical Turk, or any endpoint that speaks its API."""
