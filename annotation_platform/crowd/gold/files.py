"""Reading gold from a file with one set of spans a document."""

from pathlib import Path
from typing import Any, NamedTuple

from annotation_platform.crowd.gold.questions import EXPLANATION_CHARACTERS
from annotation_platform.spans.dataset import Dataset, Document
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats import ReadOptions, read_into
from annotation_platform.spans.formats.common.values import optional_text
from annotation_platform.spans.formats.reading.rule import Reading
from annotation_platform.spans.gold import GoldSpan, parse_gold
from annotation_platform.spans.reading_report import Report
from annotation_platform.spans.span import Spans
from annotation_platform.spans.text import check_text


class GoldDocument(NamedTuple):
    document: Document
    gold: tuple[GoldSpan, ...]
    explanation: str = ""


def read_gold(
    path: Path, format_name: str, options: ReadOptions, *, name: str
) -> tuple[list[GoldDocument], Report]:
    """Read gold from a file: its reference spans, or else each document's only answer.

    A document is left out whole if any of its spans cannot be read, and the report names it.
    """
    # Only the exchange format has alternatives, optional spans and explanations.
    lines: dict[tuple[str, bool], list[GoldDocument]] = {}

    def keep_variations(line: dict[str, Any], document: Document) -> None:
        explanation = optional_text(line.get("explanation"))
        check_text(explanation, "the explanation", EXPLANATION_CHARACTERS)
        gold = parse_gold(line.get("spans"), len(document.text))
        given = lines.setdefault((document.id, "worker" in line), [])
        given.append(GoldDocument(document, gold, explanation))

    dataset = Dataset()
    reading = Reading(dataset, name, options, keep_variations)
    reading.whole_sets_only = True
    read_into(reading, path, format_name)
    sets = dataset.reference or _only_answers(dataset, name)
    if not sets:
        raise InputError(
            f"holds no spans to make gold of{dataset.report.first_finding()}", file=name
        )
    found = []
    for key, spans in sets.items():
        own = lines.get((key, not dataset.reference)) or lines.get((key, True), [])
        versions = (_spelled(reading, each) for each in reversed(own))
        same = (each for each in versions if tuple(item.span for item in each.gold) == spans)
        found.append(next(same, GoldDocument(dataset.documents[key], tuple(map(GoldSpan, spans)))))
    return found, dataset.report


def _only_answers(dataset: Dataset, name: str) -> dict[str, Spans]:
    counted = dataset.counted_answers()
    for key, answers in counted.items():
        if len(answers) > 1:
            raise InputError(
                f"document {key!r} has {len(answers)} answers, and gold needs one set of spans. "
                "Import the file as answers, and promote their consensus.",
                file=name,
            )
    return {key: answers[0].spans for key, answers in counted.items()}


def _spelled(reading: Reading, given: GoldDocument) -> GoldDocument:
    gold = {
        reading.spelled(span): GoldSpan(
            reading.spelled(span), tuple(map(reading.spelled, others)), optional
        )
        for span, others, optional in given.gold
    }
    return given._replace(gold=tuple(sorted(gold.values())))
