"""Who annotators are, their pools, and whether a batch trusts them.

It may import the other folders of `crowd`, and the layers below that. The rules themselves are in
`spans/annotators`.
"""
