"""Worked examples. Each is stored as its id, text, spans, note and the listing it came from."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from django.db.models import QuerySet

from annotation_platform.corpus.models import Listing
from annotation_platform.db.prepared import prepared
from annotation_platform.guidelines.models import GoldQuestion
from annotation_platform.projects.errors import Refusal
from annotation_platform.projects.models import Project
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.span import Span, parse_spans, spans_to_json
from annotation_platform.spans.text import check_text

Example = dict[str, Any]

MOST_EXAMPLES = 100
TEXT_CHARACTERS = 3000
NOTE_CHARACTERS = 1000
# A shorter passage, such as a drug's name, is in many listings and gives none of them away.
_TELLING_CHARACTERS = 40


def parse_example(raw: Mapping[str, Any], labels: Collection[str]) -> Example:
    text = check_text(raw.get("text"), "an example's text", TEXT_CHARACTERS)
    if not text.strip():
        raise InputError("an example needs a text")
    spans = parse_spans(raw.get("spans"), len(text), labels)

    def moved(offset: int) -> int:
        return offset - text.count("\r\n", 0, offset + 1)

    # A browser's text box knows only LF, so with any other line end the spans would slip in it.
    kept = {Span(moved(start), moved(end), label) for start, end, label in spans}
    return {
        "text": text.replace("\r\n", "\n").replace("\r", "\n"),
        "spans": spans_to_json(sorted(span for span in kept if span.start < span.end)),
        "note": check_text(raw.get("note", ""), "an example's note", NOTE_CHARACTERS).strip(),
    }


def unknown_labels(examples: Iterable[Example], labels: Collection[str]) -> list[str]:
    used = {span["label"] for example in examples for span in example["spans"]}
    return sorted(used - set(labels))


def giving_gold_away(project_id: int, examples: Sequence[Example]) -> list[Example]:
    """The examples that show an active gold question, whether taken from its listing or pasted."""
    if not examples:
        return []
    gold = [(listing_id, _plain(text)) for listing_id, text in _gold_texts(project_id)]
    return [example for example in examples if _shows_any(example, gold)]


def refuse_gold(project: Project, examples: Sequence[Example]) -> None:
    for example in giving_gold_away(project.pk, examples):
        raise Refusal(
            f"The example “{example['text'][:40]}” would give a gold question away. "
            "Use another text, or retire the question."
        )


def shows(texts: Iterable[str], listing: Listing) -> bool:
    """Whether one of these texts holds a sentence of the listing, or is a telling part of it."""
    plain = _plain(listing.text)
    sentences = map(_plain, re.split(r"[.!?\n。]", listing.text))
    telling = [each for each in sentences if len(each) >= _TELLING_CHARACTERS]
    return any(
        _overlap(text, plain) or any(each in text for each in telling)
        for text in map(_plain, texts)
    )


def is_example(listing: Listing) -> bool:
    """Whether any version, or the draft, shows this listing. It would make poor gold."""
    shown = [(listing.pk, _plain(listing.text))]
    stored = listing.project.guideline_versions.values_list("examples", flat=True)
    return any(_shows_any(example, shown) for examples in stored for example in examples)


@prepared
def _gold_texts(project_id: int) -> QuerySet[GoldQuestion, tuple[int, str]]:
    active = GoldQuestion.objects.filter(project=project_id, active=True)
    return active.values_list("listing_id", "listing__text")


def _shows_any(example: Example, listings: Iterable[tuple[int, str]]) -> bool:
    shown = _plain(example["text"])
    return any(pk == example["listing"] or _overlap(shown, text) for pk, text in listings)


def _overlap(one: str, other: str) -> bool:
    short, long = sorted([one, other], key=len)
    return short == long or (len(short) >= _TELLING_CHARACTERS and short in long)


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())
