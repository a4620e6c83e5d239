import pytest
from django.urls import reverse
from hypothesis import given
from hypothesis import strategies as st

from annotation_platform.crowd.batches.datasets import counted_dataset
from annotation_platform.crowd.batches.lifecycle import create_batch
from annotation_platform.crowd.batches.selection import Selection
from annotation_platform.crowd.gold.questions import create_gold
from annotation_platform.guidelines.label_maps import (
    composed,
    label_map_for,
    relabelled,
    relabelled_gold,
)
from annotation_platform.guidelines.versions import publish_draft
from annotation_platform.projects.errors import Refusal
from annotation_platform.projects.labels import add_label, remove_label
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.gold import GoldSpan, grade
from annotation_platform.spans.span import Span
from annotation_platform.web.guidelines import pages
from annotation_platform.workflows.revisions.effect import BatchAgreement, revision_effect, verdict
from annotation_platform.workflows.revisions.following import (
    listings_to_collect_again,
    map_labels,
    old_labels,
)
from tests.builders import make_batch, make_listings, settle, spans_of, work

labels = st.sampled_from("ABC")
maps = st.dictionaries(labels, st.none() | labels)


def rename(project, lead, old, new):
    remove_label(project.labels.get(name=old), lead)
    add_label(project, lead, name=new)
    return publish_draft(project, lead, reason="Renamed")


def labels_read(batch):
    return {span.label for answer in counted_dataset([batch.pk]).answers for span in answer.spans}


@given(st.lists(maps, max_size=4))
def test_a_composed_map_does_what_its_steps_do(steps):
    spans = stepwise = tuple(Span(n, n + 1, label) for n, label in enumerate("ABC"))
    for step in steps:
        stepwise = relabelled(stepwise, step)
    assert relabelled(spans, composed(steps)) == stepwise


@given(labels, labels, st.booleans(), maps)
def test_a_right_answer_stays_right(main, other, optional, targets):
    span, alternative = Span(0, 4, main), Span(0, 8, other)
    gold = relabelled_gold([GoldSpan(span, (alternative,), optional)], targets)
    for answer in [[span], [alternative], *[[]] * optional]:
        assert grade(relabelled(answer, targets), gold).score == 1


def test_labels_are_mapped_across_revisions_and_answers_stay(project, lead):
    batch = make_batch(project)
    work(batch)
    stored = list(batch.answers.values_list("spans", flat=True))
    assert old_labels(rename(project, lead, "Drug", "Substance")) == ["Drug"]
    map_labels(project, lead, {"Drug": None})
    assert labels_read(batch) == set()
    map_labels(project, lead, {"Drug": "Substance"})
    assert labels_read(batch) == {"Substance"}
    # The name comes back with another meaning, which the first batch must not take on.
    assert old_labels(rename(project, lead, "Substance", "Drug")) == ["Substance"]
    later = make_batch(project)
    work(later)
    map_labels(project, lead, {"Substance": "Dose"})
    assert (labels_read(batch), labels_read(later)) == ({"Dose"}, {"Drug"})
    batch.refresh_from_db()
    assert batch.withdrawal_revision == batch.revision
    assert label_map_for(batch.guideline) == batch.label_map
    assert list(batch.answers.values_list("spans", flat=True)) == stored


def test_an_imported_batch_is_mapped_too(project, lead):
    snapshot = [{"name": "Medicine"}]
    batch = project.batches.create(name="Old", state="imported", labels=snapshot)
    publish_draft(project, lead, reason="Start")
    map_labels(project, lead, {"Medicine": "Drug"})
    batch.refresh_from_db()
    assert batch.label_map == {"Medicine": "Drug"}


def test_a_merge_rewrites_the_gold_and_regrades(project, lead):
    [listing] = make_listings(project, ["LSD tabs"])
    question = create_gold(listing, lead, spans=spans_of(listing.text, "LSD", label="Dose"))
    work(make_batch(project, quiz_questions=1))
    assert question.answers.get().score == 0
    remove_label(project.labels.get(name="Dose"), lead)
    with pytest.raises(Refusal, match="Publish"):
        map_labels(project, lead, {"Dose": "Drug"})
    publish_draft(project, lead, reason="Merged")
    for bad in ({"Dose": "Price"}, {"Drug": None}, {"Dose": ""}):
        with pytest.raises(InputError):
            map_labels(project, lead, bad)
    map_labels(project, lead, {"Dose": "Drug"})
    question.refresh_from_db()
    assert question.gold == (GoldSpan(Span(0, 3, "Drug")),)
    assert question.answers.get().score == 1


def test_listings_are_chosen_for_collecting_again(client, project, lead, monkeypatch):
    batch = make_batch(project, ["Pure MDMA", "Two LSD tabs", "Two socks"])
    mdma, lsd, socks = batch.entries.values_list("listing_id", flat=True)
    work(batch)
    work(batch, marking=["MDMA"])
    settle()
    newest = rename(project, lead, "Drug", "Substance")
    map_labels(project, lead, {"Drug": "Substance"})
    assert listings_to_collect_again(newest, label="Drug") == [mdma, lsd]
    assert listings_to_collect_again(newest, label="Substance", phrase="two") == [lsd]
    assert listings_to_collect_again(newest, below=0.5) == [lsd]
    create_batch(project, lead, Selection(listing_ids=[lsd], include_done=True), name="Again")
    assert listings_to_collect_again(newest) == [mdma, socks]

    monkeypatch.setattr(pages, "LISTINGS_IN_A_LINK", 1)
    client.force_login(lead)
    page = client.get(reverse("guideline-revision", args=[project.pk]), {"find": ""}).text
    assert f'?listing={mdma}&amp;again=1">New batch of the first 1' in page
    [row] = revision_effect(project).batches
    assert (row.version, row.listings, row.f1) == (1, 3, pytest.approx(8 / 11))
    project.batches.update(mode="rehearsal")
    assert revision_effect(project).batches == []


@pytest.mark.parametrize(
    ("figures", "said"),
    [
        ([(2, 50, 0.9)], "once batches have run under two versions"),
        ([(1, 50, 0.9)], "No batch under version 2"),
        ([(1, 500, 0.1), (2, 19, 1.0)], "Too early"),
        ([(1, 30, 0.6), (2, 30, 0.7)], "No clear effect"),
        (
            [(1, 300, 0.5), (1, 100, 0.9), (2, 400, 0.7)],
            "helped. Agreement is 0.70 under version 2",
        ),
        ([(1, 400, 0.7), (2, 400, 0.6)], "hurt"),
    ],
)
def test_the_verdict_claims_no_more_than_the_sample_shows(figures, said):
    assert said in verdict([BatchAgreement(1, "", *row, True) for row in figures], newest=2)
