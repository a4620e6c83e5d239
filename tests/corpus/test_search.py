import pytest
from django.db import connection
from django.urls import reverse

from annotation_platform.corpus.search import search_listings
from tests.builders import make_listings

GREEK = "\N{GREEK CAPITAL LETTER LAMDA}\N{GREEK CAPITAL LETTER OMEGA}\N{GREEK CAPITAL LETTER SIGMA}"


@pytest.fixture
def _through_the_index(db):
    """PostgreSQL would not bother with it for a few rows."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SET LOCAL enable_seqscan = off; SET LOCAL enable_indexscan = off")


@pytest.mark.usefixtures("_through_the_index")
@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("mdma", ["Pure MDMA"]),
        ("re md", ["Pure MDMA"]),
        ("ÄTHER (", ["äther (99%)"]),
        ("%", ["äther (99%)"]),
        ("_", []),
        ("m.m", []),
        ("pure   mdma", ["Pure MDMA"]),
        ("a\u0308ther", ["äther (99%)"]),
        (GREEK.lower(), [GREEK]),  # it ends in the final sigma
        ("可卡因", ["大麻和可卡因"]),
    ],
)
def test_search_ignores_case_and_takes_symbols_as_text(project, query, found):
    make_listings(project, ["Pure MDMA", "äther (99%)", GREEK, "大麻和可卡因"])
    assert [row.text for row in search_listings(project.listings.all(), query)] == found


def test_what_is_found_is_paged_in_order(client, project, lead):
    listings = make_listings(project, [f"{'LSD' if n % 2 else 'Hash'} {n}" for n in range(104)])
    client.force_login(lead)
    url = reverse("listings", args=[project.pk])
    last = client.get(url, {"q": "lsd", "page": 9}).context["page"]
    assert (last.paginator.count, list(last)) == (52, [listings[101], listings[103]])
    assert not client.get(url, {"q": "MDMA"}).context["page"]
