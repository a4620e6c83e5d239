"""The pure library: spans, tokens and data sets here, and each subject in a folder below.

It imports nothing else of Crowdspan, and never Django, so the file commands run without a database.
"""
