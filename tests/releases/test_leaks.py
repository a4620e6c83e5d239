"""Nothing of dev and test reaches train, and no annotator's name reaches a release."""

import json

import pytest
from django.core.files.base import ContentFile

from annotation_platform.consensus.aggregation import create_consensus
from annotation_platform.corpus.cleaning import start_cleaning
from annotation_platform.corpus.cleaning_preview import start_preview
from annotation_platform.crowd.batches.answer_import import start_answer_import
from annotation_platform.crowd.gold.questions import create_gold
from annotation_platform.crowd.models import Answer
from annotation_platform.releases.checksum import verify_release
from annotation_platform.releases.exports import export_release
from annotation_platform.releases.names import releases_holding
from annotation_platform.review import learning_from_experts
from tests.api.client import in_project
from tests.builders import (
    make_annotator,
    make_batch,
    make_listings,
    run_jobs,
    settle,
    spans_of,
    work,
)
from tests.releases.rows import make_release, make_reviewed, splits_of
from tests.review.rows import review


def disputed_consensus(project, lead, method):
    """On 30 listings, both annotators mark MDMA, and one of them hash too."""
    texts = [{"id": f"lot{n}", "text": f"{n**7} MDMA {n**5} or hash {n**3}"} for n in range(2, 32)]
    batch = make_batch(project, texts, listings_per_hit=30, answers_wanted=2)
    work(batch, marking=["MDMA"])
    work(batch, marking=["MDMA", "hash"])
    consensus = create_consensus(project, lead, batches=[batch], method=method)
    settle()
    return consensus, [entry.listing for entry in batch.entries.all()]


def crowd_labels(consensus):
    """The unreviewed part of train in a new release, after the stored consensus has learned."""
    learning_from_experts.compute_consensus(consensus.pk, lambda share: None)
    release = make_release(consensus.project, consensus=consensus.pk, min_confidence=0)
    entries = release.entries.filter(split="train", review=None)
    return list(entries.values_list("listing", "spans", "confidence")), release


def test_only_the_reviews_in_train_shape_the_labels_in_train(project, lead):
    consensus, listings = disputed_consensus(project, lead, "sequence")
    for listing in listings[:15]:
        review(listing, "MDMA")
    before, release = crowd_labels(consensus)
    reviewed = release.entries.exclude(review=None)
    assert min(len(before), reviewed.exclude(split="train").count()) >= 3
    for entry in reviewed.exclude(split="train"):
        review(entry.listing, "or", "hash")
    assert crowd_labels(consensus)[0] == before
    review(reviewed.filter(split="train").first().listing, "or", "hash")
    assert crowd_labels(consensus)[0] != before


@pytest.mark.parametrize("method", ["sequence", "weighted"])
@pytest.mark.parametrize(("split", "teaches"), [("train", True), ("test", False)])
def test_gold_and_its_grades_teach_only_from_train(project, lead, method, split, teaches):
    consensus, _ = disputed_consensus(project, lead, method)
    before, release = crowd_labels(consensus)
    listing = release.entries.filter(split=split).first().listing
    question = create_gold(listing, lead, spans=spans_of(listing.text, "MDMA", "hash"))
    for answer, score in zip(listing.answers.all(), (0, 1), strict=True):
        graded = {"batch": answer.batch, "annotator": answer.annotator, "spans": answer.spans}
        Answer.objects.create(listing=listing, gold=question, score=score, **graded)
    assert (crowd_labels(consensus)[0] != before) == teaches


NOTHING_DROPPED = {
    "exact_duplicates": False,
    "languages": "",
    "min_length": 0,
    "prefix_length": 0,
    "similarity": 0,
    "phones": False,
}


def lots(numbers, column="Seller"):
    return [{"id": f"lot{n}", "text": f"LSD {n**7 + n}", column: f"Kiosk{n % 8}"} for n in numbers]


def splits_by_vendor(release):
    found = [set() for _ in range(8)]
    for key, split in splits_of(release).items():
        found[int(key.removeprefix("lot")) % 8].add(split)
    return max(map(len, found))


def test_a_vendor_stays_in_one_split_whether_cleaned_or_not(project, lead):
    listings = make_listings(project, lots(range(2, 18)))
    preview = start_preview(project, lead, **NOTHING_DROPPED)
    run_jobs()
    start_cleaning(preview, lead)
    run_jobs()
    for listing in listings:
        review(listing, spans=[])
    make_reviewed(project, lots(range(18, 34), "seller"))
    assert len({str(row.metadata) for row in project.listings.all()}) == 16
    assert splits_by_vendor(make_release(project)) == 1
    assert splits_by_vendor(make_release(project, group_by="", keep_sides=False)) > 1


def test_page_and_api_have_one_default_and_one_check_for_the_column(project, lead, client):
    make_reviewed(project, lots(range(3)))
    make_release(project, group_by="")
    api, page = in_project(project, lead), f"/projects/{project.pk}/releases/new/"
    client.force_login(lead)
    initial = client.get(page).context["form"].initial
    assert initial["group_by"] == api.create("releases/", {"name": "a"})["recipe"]["group_by"]
    assert initial["group_by"] == "Seller"
    assert (
        api.create("releases/", {"name": "b", "group_by": "seller"})["recipe"]["group_by"]
        == "Seller"
    )
    wrong = {"name": "c", "group_by": "shop"}
    refused = api.send("POST", "releases/", wrong)
    assert (refused.status_code, "has a column" in refused.text) == (400, True)
    assert "has a column" in client.post(page, initial | wrong | {"consensus": ""}).text


def imported(project, lead, file_name, **options):
    file = ContentFile(f"LSD B-Drug\n\n{len(file_name)} O\n".encode(), name=file_name)
    source = start_answer_import(project, lead, [file], format_name="conll", **options)
    run_jobs()
    for listing in source.listings.all():
        review(listing, "LSD")
    return source


@pytest.mark.parametrize("options", [{}, {"annotator": "Alice Smith"}])
def test_ids_made_from_someones_file_name_are_not_released(project, lead, options):
    source = imported(project, lead, "alice_smith.conll", **options)
    make_reviewed(project, [{"id": "post-17", "text": "Pure MDMA"}])
    assert source.listings.first().external_id == "alice_smith-1"
    first, second = make_release(project), make_release(project)
    exported = b"".join(export_release(first, "jsonl").chunks).decode()
    ids = [json.loads(line)["id"] for line in exported.splitlines()]
    assert ("alice" in exported, len(set(ids)), ids[-1]) == (False, 3, "post-17")
    assert first.warnings[-1].endswith("perhaps a person's: 2.")
    assert first.checksum == second.checksum == verify_release(first)
    assert releases_holding(project, "Alice Smith") == []


def test_a_tables_own_id_stays_whatever_an_annotator_is_called(project):
    make_annotator(project, "Jose")
    make_reviewed(project, [{"id": "san-jose-1", "text": "Pure MDMA"}])
    assert make_release(project).entries.get().external_id == "san-jose-1"


def test_a_release_keeps_its_ids_when_a_listing_gets_another(project):
    release = make_release(project)
    before = b"".join(export_release(release, "jsonl").chunks)
    project.listings.filter(pk=release.entries.first().listing_id).update(external_id="other")
    assert verify_release(release) == release.checksum
    assert b"".join(export_release(release, "jsonl").chunks) == before


def test_the_releases_that_hold_a_name_are_found(project):
    make_reviewed(project, ["Pure MDMA"])
    by_bo = make_release(project, "Checked by bo_b")
    make_reviewed(project, [{"id": "Alice-1", "text": "LSD from malice", "note": ["Ask Carl."]}])
    later = make_release(project, keep_sides=False)
    holding = {"alice": [later], "carl": [later], "Bo_B": [by_bo], "lice": [], "1": []}
    assert {name: releases_holding(project, name) for name in holding} == holding
