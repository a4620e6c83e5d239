"""What work will cost, has cost and has earned: quotes, spending, hourly pay and top-ups.

It reads the ledger of `crowd/money`, and may import `consensus` and the layers below it.
"""
