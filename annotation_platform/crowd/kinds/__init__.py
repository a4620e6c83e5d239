"""The kinds of task and of marketplace that a batch can have. Nothing here imports Django."""
