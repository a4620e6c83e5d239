"""Machines as annotators. One kind a file, each listed in `registry.KINDS`."""
