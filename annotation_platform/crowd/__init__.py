"""Collecting answers: batches, the work itself, approval, annotators, gold and money.

It may import `guidelines` and the layers below it. It knows no marketplace.
"""
