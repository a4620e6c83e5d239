"""The pages for the whole installation, which its operator looks after."""
