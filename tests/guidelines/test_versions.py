import pytest
from django.template.loader import render_to_string
from hypothesis import given
from hypothesis import strategies as st

from annotation_platform.crowd.gold.questions import create_gold
from annotation_platform.guidelines.changes import changes, word_diff
from annotation_platform.guidelines.drafts import add_example, change_example, edit_draft
from annotation_platform.guidelines.models import GoldQuestion
from annotation_platform.guidelines.versions import (
    current_draft,
    for_annotators,
    publish_draft,
    version_for_batch,
)
from annotation_platform.projects.errors import Refusal
from annotation_platform.projects.labels import add_label, remove_label
from annotation_platform.spans.errors import InputError
from annotation_platform.web.guidelines.display import guideline_context
from tests.builders import make_annotator, make_batch, make_listings, spans_of, work

LONG = "Fifty grams of the finest Speed paste, straight from the lab, with tracking"


def example(text, *words, label="Drug"):
    return {"text": text, "spans": spans_of(text, *words, label=label)}


def publish(project, lead, reason="Clearer", **texts):
    edit_draft(project, lead, **texts)
    return publish_draft(project, lead, reason=reason)


def instructions(batch, annotator):
    context = {"batch": batch, **guideline_context(batch, annotator)}
    return render_to_string("work/instructions.html", context)


@given(st.text("ab .\n\r😀"), st.text("ab .\n\r😀"))
def test_a_diff_holds_both_texts(old, new):
    runs = word_diff(old, new)
    assert "".join(run.text for run in runs if run.kind != "added") == old
    assert "".join(run.text for run in runs if run.kind != "removed") == new


def test_a_published_version_cannot_change(project, lead):
    version = publish(project, lead, short_text="Mark drugs.")
    version.number, version.short_text = None, "Other"
    rows = project.guideline_versions.all()
    for change in (version.save, version.delete, rows.delete, lambda: rows.update(reason="x")):
        with pytest.raises(Refusal, match="never changes"):
            change()
    assert (rows.get().number, rows.get().short_text) == (1, "Mark drugs.")


def test_publishing_needs_a_reason_and_a_change(project, lead):
    with pytest.raises(InputError, match="reason"):
        publish(project, lead, " ", short_text="One\nTwo")
    publish(project, lead)
    with pytest.raises(Refusal, match="Nothing has changed since version 1"):
        publish(project, lead, short_text="One\r\nTwo")


def test_changes_cover_labels_texts_and_examples(project, lead):
    added = add_example(project, lead, example("Hash oil", "Hash oil"))
    first = publish(project, lead, short_text="Mark all drugs.")
    change_example(project, lead, added["id"], example("Hash oil", "Hash"))
    remove_label(project.labels.get(name="Dose"), lead)
    found = dict(changes(first, publish(project, lead, short_text="Mark named drugs.")))
    assert list(found) == ["Labels", "Short text", "Example 1"]
    assert found["Labels"][-1] == ("removed", "Dose (key 2)\n")
    assert found["Short text"][1:3] == [("removed", " all"), ("added", " named")]
    new_example = "".join(text for kind, text in found["Example 1"] if kind != "removed")
    assert new_example == "[Hash → Drug] oil"


def test_a_batch_publishes_new_labels_but_not_the_draft(project, lead):
    add_example(project, lead, example("1 g", "1 g", label="Dose"))
    add_example(project, lead, example("LSD", "LSD"))
    assert publish(project, lead, short_text="Ready") == version_for_batch(project, lead)
    edit_draft(project, lead, short_text="Half done")
    add_label(project, lead, name="Price")
    second = version_for_batch(project, lead)
    assert (second.number, second.short_text, second.label_names[-1]) == (2, "Ready", "Price")
    assert current_draft(project).short_text == "Half done"
    remove_label(project.labels.get(name="Dose"), lead)
    with pytest.raises(Refusal, match="Publish a new version"):
        version_for_batch(project, lead)
    with pytest.raises(Refusal, match="“Dose”"):
        publish(project, lead)


def test_spans_stay_on_their_words_whatever_the_line_ends(project, lead):
    added = add_example(project, lead, example("a\r\nb\rHash\r\nLSD", "Hash", "LSD"))
    assert added["text"] == "a\nb\nHash\nLSD"
    assert added["spans"] == spans_of(added["text"], "Hash", "LSD")


def test_no_example_gives_gold_away(project, lead):
    [listing] = make_listings(project, [LONG])
    question = create_gold(listing, lead, spans=[])
    for text, source in [("Speed", listing), (LONG.upper(), None), (LONG[6:60], None)]:
        with pytest.raises(Refusal, match="gold question away"):
            add_example(project, lead, example(text), source)
    add_example(project, lead, example("Speed paste", "Speed"))
    GoldQuestion.objects.update(active=False)
    add_example(project, lead, example(LONG, "Speed"), listing)
    version = publish(project, lead)
    question.save()
    assert [each["text"] for each in for_annotators(version)["examples"]] == ["Speed paste"]
    with pytest.raises(Refusal, match="gold question away"):
        publish(project, lead, short_text="More")


def test_a_returning_annotator_sees_what_changed_but_no_expert_text(project, lead):
    publish(project, lead, "Start", short_text="Mark drugs", expert_text="Secret one")
    annotator = make_annotator(project)
    work(make_batch(project), annotator)
    publish(project, lead, "Notes", expert_text="Secret two")
    assert "have changed" not in instructions(make_batch(project), annotator)
    publish(project, lead, "Slang was missed", short_text="Mark drugs and slang", full_text="*All*")
    batch = make_batch(project)
    page = instructions(batch, annotator)
    assert "Slang was missed" in page
    assert "<ins> and slang</ins>" in page
    assert "<em>All</em>" in page
    assert "Secret" not in page + str(for_annotators(batch.guideline))
    assert "have changed" not in instructions(batch, make_annotator(project))
    work(batch, annotator)
    assert "have changed" not in instructions(batch, annotator)
