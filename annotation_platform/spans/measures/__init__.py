"""Figures on spans: agreement, scores against a reference, and statistics of a data set.

Like all of `spans`, it never imports Django.
"""
