"""Expert review, built in and through Label Studio, and the audit.

It may import `consensus` and the layers below it.
"""
