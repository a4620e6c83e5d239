"""Generated listings in six languages, with contacts planted among doses, prices and codes."""
