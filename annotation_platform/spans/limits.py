"""Sizes past which input is refused. An environment variable changes each."""

import os

LISTING_CHARACTERS = int(os.environ.get("CROWDSPAN_MAX_LISTING_CHARACTERS", 100_000))
UPLOAD_BYTES = int(os.environ.get("CROWDSPAN_MAX_UPLOAD_MB", 500)) * 1_000_000
SPANS_PER_ANSWER = int(os.environ.get("CROWDSPAN_MAX_SPANS_PER_ANSWER", 5_000))
LABELS = int(os.environ.get("CROWDSPAN_MAX_LABELS", 200))

# These are widths of database columns, so they are fixed.
LABEL_CHARACTERS = 100
ID_CHARACTERS = 255
