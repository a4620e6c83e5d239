import pytest
from django.urls import reverse

from annotation_platform.guidelines.versions import current_draft
from annotation_platform.spans.gold import GoldSpan
from annotation_platform.spans.span import Span
from annotation_platform.workflows.revisions import disputes
from tests.api.client import in_project
from tests.builders import make_batch, settle, spans_of, work

TEXT = "Shipping is quick. " * 20 + "Pure MDMA crystal here. " + "No refunds given. " * 20
START = TEXT.index("MDMA")


@pytest.fixture
def batch(project):
    batch = make_batch(project, [TEXT, "Two tabs of LSD"], answers_wanted=5)
    for words in (["MDMA", "LSD"], ["MDMA"], ["MDMA crystal", "LSD"]):
        work(batch, marking=words)
    batch.refresh_from_db()
    return batch


def test_a_dispute_becomes_an_example_and_then_cannot_be_gold(project, lead, batch):
    api, url = in_project(project, lead), f"batches/{batch.pk}/disputes/"
    [place] = api.get(url)["phrases"][1]["places"]
    assert (place["words"], [side["annotators"] for side in place["sides"]]) == ("MDMA", [2, 1])
    example = api.post(f"{url}example/", {key: place[key] for key in ("listing", "start", "end")})
    assert len(example["text"]) < 300
    assert example["spans"] == spans_of(example["text"], "MDMA")
    assert api.get("guidelines/draft/")["examples"] == [example]
    refusal = api.expect(409, "POST", f"{url}gold/", {"listing": place["listing"]})
    assert "cannot be gold" in refusal["detail"]


def test_a_dispute_becomes_gold_and_then_cannot_be_an_example(client, project, lead, batch):
    client.force_login(lead)
    url = reverse("batch-dispute-use", args=[project.pk, batch.pk])
    place = {"listing": batch.entries.first().listing_id, "start": START, "end": START + 4}
    response = client.post(url, place | {"gold": ""})
    assert response.url == f"{reverse('gold-new', args=[project.pk])}?listing={place['listing']}"
    assert not project.gold_questions.exists(), "not before the lead has checked it"
    question = disputes.gold_from_dispute(batch, lead, listing=batch.entries.first().listing)
    assert question.gold == (GoldSpan(Span(START, START + 4, "Drug")),)
    assert "give a gold question away" in client.post(url, place, follow=True).text
    assert current_draft(project).examples == []


def test_a_small_batch_follows_every_answer(batch):
    assert [phrase.dissent for phrase in disputes.batch_disputes(batch).phrases] == [1, 1]
    work(batch, marking=[])
    batch.refresh_from_db()
    assert [phrase.dissent for phrase in disputes.batch_disputes(batch).phrases] == [2, 2]


def test_a_large_batch_is_sampled_and_read_again_with_its_agreement(batch, monkeypatch):
    monkeypatch.setattr(disputes, "SAMPLE_SIZE", 1)
    first = disputes.batch_disputes(batch)
    assert (first.listings, first.listings_read, len(first.phrases)) == (2, 1, 1)
    work(batch, marking=[])
    batch.refresh_from_db()
    assert disputes.batch_disputes(batch) == first
    settle()
    assert disputes.batch_disputes(batch).phrases[0].dissent == 2
