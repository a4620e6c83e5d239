"""Making a batch, choosing its listings, moving it between states, and importing one.

It may import the other folders of `crowd`, and the layers below that.
"""
