"""Reading gold from a file with one set of spans a document."""

from pathlib import Path
from typing import Any, NamedTuple

from annotation_platform.guidelines.gold import EXPLANATION_CHARACTERS
from annotation_platform.spans.dataset import Dataset, Document
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats import exchange, read_dataset
from annotation_platform.spans.formats.archives import unpacked
from annotation_platform.spans.formats.files import open_text
from annotation_platform.spans.formats.json_lines import filled_lines, parse_object
from annotation_platform.spans.formats.values import optional_text, parse_id
from annotation_platform.spans.gold import GoldSpan, parse_gold
from annotation_platform.spans.span import Spans, parse_spans
from annotation_platform.spans.text import check_text


class GoldDocument(NamedTuple):
    document: Document
    gold: tuple[GoldSpan, ...]
    explanation: str = ""


def read_gold(
    path: Path, format_name: str, *, name: str, text_column: str = ""
) -> list[GoldDocument]:
    """The reference, or else each document's only answer. The exchange format comes as a zip."""
    dataset = read_dataset(path, format_name, text_column=text_column or None, name=name)
    sets = dataset.reference or _only_answers(dataset, name)
    if not sets:
        raise InputError("holds no spans to make gold of", file=name)
    found = {
        key: GoldDocument(dataset.documents[key], tuple(map(GoldSpan, spans)))
        for key, spans in sets.items()
    }
    if format_name == "exchange":
        member = exchange.REFERENCE if dataset.reference else exchange.ANSWERS
        with (
            unpacked(path, name, member.__eq__) as folder,
            open_text(folder / member, f"{name}/{member}") as file,
        ):
            for number, line in filled_lines(file):
                try:
                    _add_variations(found, sets, parse_object(line))
                except InputError as error:
                    raise error.at(None, number) from None
    return list(found.values())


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


def _add_variations(
    found: dict[str, GoldDocument], sets: dict[str, Spans], line: dict[str, Any]
) -> None:
    key = parse_id(line["document"], 'the "document"')
    if key not in sets:
        return
    document = found[key].document
    if parse_spans(line["spans"], len(document.text)) == sets[key]:  # else a replaced answer
        explanation = optional_text(line.get("explanation"))
        check_text(explanation, "the explanation", EXPLANATION_CHARACTERS)
        gold = parse_gold(line["spans"], len(document.text))
        found[key] = GoldDocument(document, gold, explanation)
