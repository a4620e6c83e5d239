"""Machines as annotators. Each kind is one module, and one line in `registry.KINDS`.

A machine may be a trained model, so this package may import `training` and the layers below it.
"""
