import pytest
from django.core.files.base import ContentFile

from annotation_platform.corpus import imports, listing_import
from annotation_platform.corpus.models import Listing
from annotation_platform.db import chunks
from annotation_platform.spans import limits
from annotation_platform.spans.dataset import Document
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats.listings import Columns
from tests.builders import import_table, run_jobs

TABLE = """id,name,text,vendor
a,First,"one\r\n  two 💊",v1
b,Second,,v2
a,Again,other,v1
c,,three,v3
"""


def test_good_rows_come_in_and_bad_ones_are_named(project):
    source = import_table(project, TABLE, id="id", title="name")
    assert source.result == {"listings": 2, "duplicates": 0, "refused": 2}
    assert [str(row) for row in source.refused_rows.all()] == [
        "line 4: the text is empty",
        "line 5: the id 'a' belongs to another text",
    ]
    first = project.listings.first()
    assert (first.title, first.text, first.length) == ("First", "one\r\n  two 💊", 12)
    assert (first.metadata, first.source_line) == ({"vendor": "v1"}, 2)


@pytest.mark.parametrize("columns", [{"id": "id"}, {}])
def test_a_repeated_import_adds_nothing(project, columns):
    added = import_table(project, TABLE, **columns).result["listings"]
    again = import_table(project, TABLE, **columns).result
    assert (again["listings"], again["duplicates"]) == (0, added)


def test_a_failed_import_leaves_nothing_and_can_run_again(project, monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_SIZE", 1)
    seen = []

    def crash(source, **counts):
        seen.append((Listing.including_staged.count(), project.listings.count()))
        raise OSError

    with monkeypatch.context() as patch:
        patch.setattr(imports, "finishing", crash)
        source = import_table(project, TABLE, id="id")
    assert seen == [(2, 0)]
    assert source.state == "failed"
    assert not Listing.including_staged.exists()
    assert not source.refused_rows.exists()
    listing_import.start_listing_import(source, Columns("text", id="id"))
    run_jobs()
    assert project.listings.count() == 2


def test_an_unreadable_or_oversized_file_is_not_kept(project, lead, monkeypatch):
    with pytest.raises(InputError, match=r"x\.xlsx"):
        listing_import.upload_listings(project, lead, ContentFile(b"text", name="x.xlsx"))
    monkeypatch.setattr(limits, "UPLOAD_BYTES", 3)
    with pytest.raises(InputError, match="larger than the limit"):
        listing_import.upload_listings(project, lead, ContentFile(b"text\na", name="x.csv"))
    assert not project.imports.exists()


def test_an_unknown_column_is_refused_before_the_job(project):
    with pytest.raises(InputError, match="no column 'body'"):
        import_table(project, TABLE, text="body")
    assert not project.jobs.exists()


@pytest.mark.parametrize("ids", [("id", ""), ("", "id")])
def test_a_repeat_with_another_choice_of_id_adds_nothing(project, ids):
    for column in ids:
        import_table(project, "id,text\n1,Hash\n2,Weed\n", id=column)
    assert project.listings.count() == 2


def test_an_import_does_not_build_on_what_a_dead_one_left(project, lead):
    dead = listing_import.upload_listings(project, lead, ContentFile(TABLE.encode(), name="a.csv"))
    imports.insert_listings(dead, [(1, Document("c", "three"))], staged=True)
    import_table(project, TABLE, id="id")
    imports.undo_import(dead.pk)
    assert project.listings.count() == 2


def test_half_an_emoji_does_not_spoil_the_preview(client, project, lead):
    file = ContentFile(rb'{"text": "cut \ud83d"}' + b'\n{"text": "whole"}', name="a.jsonl")
    source = listing_import.upload_listings(project, lead, file)
    client.force_login(lead)
    assert b"whole" in client.get(f"/projects/{project.pk}/imports/{source.pk}/").content
