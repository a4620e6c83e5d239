"""Where annotators come from: our own link, Prolific and MTurk, behind `interface.py`.

It publishes batches and carries decisions and payments out. It may import `crowd` and the layers
below it.
"""
