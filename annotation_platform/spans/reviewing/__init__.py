"""The reckoning behind expert review: doubts, consistency, effort and the audit's estimate.

Like all of `spans`, it never imports Django. `review` applies it to a project.
"""
