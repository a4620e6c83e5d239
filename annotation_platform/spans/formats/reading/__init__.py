"""What every reader shares: opening a source, placing offsets, and counting what is left out.

A format's module parses its records and hands them to the `Reading` in `rule.py`.
"""
