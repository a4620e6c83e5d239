"""Crowdspan: from raw text to a span data set, with a crowd."""

DEFAULT_DATA_DIR = "crowdspan-data"
