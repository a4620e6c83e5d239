"""The verify task, in which a crowd chooses among the spans that machines propose.

Like all of `spans`, it never imports Django.
"""
