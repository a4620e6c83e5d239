"""How a term list or a token classifier arrives at spans.

Like all of `spans`, it never imports Django. The kinds of machine are in the folder `machines` at
the top.
"""
