"""Approving and rejecting submitted assignments, and the order in which they are shown.

It may import the other folders of `crowd`, and the layers below that.
"""
