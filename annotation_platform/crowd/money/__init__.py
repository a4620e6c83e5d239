"""Budgets, the ledger, rewards, spending limits, currencies and the marketplaces' fees.

It may import the other folders of `crowd`, and the layers below that. Only `ledger.py` writes the
ledger. `fees.py` and `currencies.py` stay free of Django.
"""
