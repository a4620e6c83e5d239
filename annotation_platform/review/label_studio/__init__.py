"""Expert review in Label Studio: through its server, or by file."""
