"""The pages for approving and rejecting assignments."""
