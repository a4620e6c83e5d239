"""The routes for approving and rejecting assignments."""
