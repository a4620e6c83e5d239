"""An annotator's way through a batch: admission, claiming a HIT, its slots, and submitting.

It may import the other folders of `crowd`, and the layers below that. Its queries run for every
HIT, so most are prepared.
"""
