"""Judging annotators by their answers: accuracy on gold, quality, carelessness and cheating.

Like all of `spans`, it never imports Django. `crowd/annotators` stores the verdicts.
"""
