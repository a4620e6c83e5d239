"""Expert review, built in and through Label Studio."""
