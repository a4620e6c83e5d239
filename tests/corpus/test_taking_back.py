"""After an import is taken back, the project is as if it had never been made."""

import pytest

from annotation_platform.corpus.models import Listing, SkippedRow
from annotation_platform.corpus.taking_back import take_back_import
from annotation_platform.crowd.batches.selection import Selection, select_listings
from annotation_platform.projects.errors import Refusal
from tests.builders import import_table, make_batch
from tests.corpus.test_cleaning import clean, dropped

OFFER = "We sell pure crystals of the best quality and we ship them on the day of your order"
TABS = "Two tabs of LSD sent on the day of your order"


def add(project, **texts):
    rows = "".join(f"{key},{text}\n" for key, text in texts.items())
    return import_table(project, f"id,text\n{rows}", id="id")


def test_an_import_can_be_taken_back_until_it_is_used(project, lead):
    take_back_import(add(project, a=OFFER), lead)
    assert not Listing.including_staged.exists()
    assert not project.imports.exists()
    with pytest.raises(Refusal, match="2 of its listings are in a batch"):
        take_back_import(make_batch(project).entries.first().listing.source, lead)


def test_what_cleaning_dropped_as_its_duplicates_is_judged_again(project, lead):
    first = add(project, a=OFFER, short="Hash")
    add(project, b=OFFER, c=OFFER, near=f"{OFFER} today", brief="Hash", d=TABS, e=TABS)
    clean(project, lead)
    assert set(dropped(project)) == {"short", "b", "c", "near", "brief", "e"}

    take_back_import(first, lead)

    assert dropped(project) == {
        "c": "Exact duplicates: repeats b",
        "near": "Near duplicates: repeats b",
        "brief": "Too short or too long: 4 characters",
        "e": "Exact duplicates: repeats d",
    }
    assert len(select_listings(project, Selection())) == 2
    as_judged = dropped(project)
    clean(project, lead)
    assert dropped(project) == as_judged


def test_rows_that_a_later_import_skipped_come_in(project, lead):
    table = f"id,name,text\na,Crystals,{OFFER}\nb,Tabs,{TABS}\n"
    wrong = import_table(project, table)
    right = import_table(project, f"{table}c,Hash,Hash\n", id="id", title="name")
    again = import_table(project, table, id="id")
    assert right.result == {"listings": 1, "duplicates": 2, "refused": 0}

    take_back_import(wrong, lead)

    right.refresh_from_db()
    assert right.result == {"listings": 3, "duplicates": 0, "refused": 0}
    found = right.listings.order_by("source_line").values_list("external_id", "title", "text")
    assert list(found) == [("a", "Crystals", OFFER), ("b", "Tabs", TABS), ("c", "Hash", "Hash")]

    take_back_import(right, lead)

    assert [listing.source for listing in project.listings.all()] == [again, again]
    assert not SkippedRow.objects.exists()


def test_a_row_that_comes_in_late_must_be_cleaned_before_a_batch_takes_it(project, lead):
    first, _ = (add(project, a=f"{OFFER} bob@example.org") for _ in range(2))
    clean(project, lead)
    take_back_import(first, lead)
    with pytest.raises(Refusal, match="came after the last cleaning"):
        select_listings(project, Selection())
