"""What the pages of all subjects share: access checks, forms, filters and middleware."""
