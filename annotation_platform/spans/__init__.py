"""Spans, tokens, measures, aggregation and file formats. Nothing here needs Django."""
