"""Finding listings."""

import re

from django.db.models import Q, QuerySet

from annotation_platform.corpus.models import Listing
from annotation_platform.spans.text import check_text

SHORT_LISTING = 1000


def search_listings(listings: QuerySet[Listing], query: str) -> QuerySet[Listing]:
    """Those with the phrase in their title or text, in any case, or with that external id."""
    query = check_text(query, "the search", 500).strip()
    if not query:
        return listings
    # SQLite's LIKE folds the case of ASCII letters only.
    lookup, value = ("icontains", query) if query.isascii() else ("iregex", re.escape(query))
    found = Q(**{f"text__{lookup}": value}) | Q(**{f"title__{lookup}": value})
    return listings.filter(found | Q(external_id=query))
