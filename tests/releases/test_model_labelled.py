"""Listings that no person has read are marked wherever their spans are shown or exported."""

import csv
import io
import json
import tarfile
from importlib import import_module
from zipfile import ZipFile

import pytest
from django.apps import apps
from django.urls import reverse

from annotation_platform.crowd.approval.decisions import reject_assignment
from annotation_platform.crowd.batches.lifecycle import create_batch, move_batch
from annotation_platform.crowd.batches.selection import Selection
from annotation_platform.releases.checksum import verify_release
from annotation_platform.releases.consensus_export import export_consensus
from annotation_platform.releases.exports import export_release
from annotation_platform.releases.models import ReleaseListing
from tests.api.client import in_project
from tests.builders import (
    import_exchange,
    make_annotator,
    make_listings,
    make_machine,
    spans_of,
    work,
)
from tests.machines.rows import choose, consensus_of, verify_batch
from tests.releases.rows import make_release
from tests.review.rows import review

FATES = ("unread", "answered", "rejected", "reviewed")
UNREAD = {"unread", "rejected"}


@pytest.fixture
def consensus(project, lead):
    """A machine has answered four listings, whose ids say what people did with them."""
    listings = make_listings(project, [{"id": key, "text": f"LSD, {key}"} for key in FATES])
    batches = [make_machine(project, "LSD, Drug", name="Slang | list").batch]
    for listing in listings[1:3]:
        draft = create_batch(project, lead, Selection(listing_ids=[listing.pk]), name="Crowd")
        batches.append(move_batch(draft, lead, "open"))
        assignment = work(batches[-1])
    reject_assignment(assignment, lead, reason="Careless")
    review(listings[3], "LSD")
    return consensus_of(*batches)


def released(consensus):
    return make_release(consensus.project, consensus=consensus.pk, min_confidence=0)


def content(export):
    return io.BytesIO(b"".join(export.chunks))


def marked(rows, key="id"):
    return {row[key] for row in rows if row.get("model_labelled") in (True, "True")}


def test_a_consensus_is_marked_where_no_persons_answer_is_behind_it(consensus, project, lead):
    # A review does not change the spans that the consensus holds.
    assert marked(map(json.loads, content(export_consensus(consensus, "jsonl")))) == {
        *UNREAD,
        "reviewed",
    }
    assert "model-labelled listings not marked as such: 3" in (
        export_consensus(consensus, "conll").losses.describe()
    )
    api = in_project(project, lead)
    assert api.get(f"consensus/{consensus.pk}/")["summary"]["model_labelled"] == 3
    rows = api.rows(f"consensus/{consensus.pk}/results/")
    assert [row["model_labelled"] for row in rows] == [True, False, True, True]


def test_every_export_of_a_release_marks_them_or_says_that_it_cannot(consensus, project, lead):
    release = released(consensus)

    def file(format_name):
        return content(export_release(release, format_name))

    def lines(archive, ending):
        names = [name for name in archive.namelist() if name.endswith(ending)]
        return [
            line for name in names for line in archive.read(name).decode("utf-8-sig").splitlines()
        ]

    assert marked(map(json.loads, file("jsonl"))) == UNREAD
    assert marked(map(json.loads, lines(ZipFile(file("hugging-face")), ".jsonl"))) == UNREAD
    reference = lines(ZipFile(file("answers")), "reference.jsonl")
    assert marked(map(json.loads, reference), "document") == UNREAD
    assert marked(csv.DictReader(lines(ZipFile(file("csv")), "listings.csv"))) == UNREAD
    assert len(marked((task["data"] for task in json.load(file("label-studio"))), "text")) == 2
    with tarfile.open(fileobj=file("brat")) as tar:
        indexes = [tar.extractfile(name) for name in tar.getnames() if "index" in name]
        assert marked(json.loads(line) for index in indexes for line in index) == UNREAD
    assert "not marked as such: 2" in export_release(release, "conll").losses.describe()
    rows = in_project(project, lead).rows("release-listings/")
    assert marked(rows, "external_id") == UNREAD
    assert "No person has read 2 of the 4 listings" in release.card
    assert "| Slang \\| list | 1 term, in any letter case | 4 |" in release.card


def test_pages_mark_them(consensus, project, lead, client):
    release = released(consensus)
    client.force_login(lead)

    def text(name, pk):
        return client.get(reverse(name, args=[project.pk, pk])).text

    assert text("consensus", consensus.pk).count(">model-labelled<") == 3
    assert text("release-listings", release.pk).count(">model-labelled<") == 2
    assert "<dt>Model-labelled</dt><dd>2 listings" in text("release", release.pk)
    for entry in release.entries.all():
        assert (">model-labelled<" in text("released", entry.pk)) == (entry.external_id in UNREAD)
        assert ("model-labelled" in text("listing", entry.listing_id)) == entry.model_labelled


def test_an_older_release_is_marked_by_the_upgrade_and_keeps_its_checksum(consensus):
    release = released(consensus)
    ReleaseListing._base_manager.update(model_labelled=False)
    del release.origin["model_labelled"]
    migration = import_module("annotation_platform.releases.migrations.0003_model_labelled")
    migration.mark_model_labelled(apps, None)
    assert marked(release.entries.values(), "external_id") == UNREAD
    assert (release.model_labelled, verify_release(release)) == (2, release.checksum)


def test_a_verified_listing_has_been_read(project):
    batch = verify_batch(project)
    choose(batch, "hash oil")
    release = released(consensus_of(batch, *(each.batch for each in project.machines.all())))
    assert release.model_labelled == 0
    assert "model-labelled" not in release.card.lower()


def test_imported_answers_of_a_machine_are_not_taken_for_a_persons(project):
    spans = spans_of("LSD", "LSD")
    answers = [
        {"document": key, "worker": "tagger", "machine": True, "spans": spans} for key in "ab"
    ]
    answers.append({"document": "b", "worker": "Ada", "spans": spans})
    batch = import_exchange(project, [{"id": key, "text": f"LSD {key}"} for key in "ab"], answers)
    release = released(consensus_of(batch))
    assert marked(release.entries.values(), "external_id") == {"a"}
    assert "| tagger | Imported from a file | 2 |" in release.card
    assert "Machines gave 2 of these answers" in release.card


def test_the_card_names_no_person_through_a_machine(project):
    make_listings(project, ["LSD"])
    make_annotator(project, "Ada Byron")
    machine = make_machine(project, "LSD, Drug", name="Terms of Ada Byron")
    card = released(consensus_of(machine.batch)).card
    assert "Byron" not in card
    assert "1 term, in any letter case" in card
