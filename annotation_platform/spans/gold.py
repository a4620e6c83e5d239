"""Known spans with their accepted variations, and grading an answer against them."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from annotation_platform.spans.errors import InputError
from annotation_platform.spans.scores import character_f1
from annotation_platform.spans.span import Span, Spans, parse_spans, spans_from_json, spans_to_json


class GoldSpan(NamedTuple):
    """An alternative is as right as the span. An optional span may also be left unmarked."""

    span: Span
    alternatives: Spans = ()
    optional: bool = False


class Grade(NamedTuple):
    score: float
    closest: Spans


def grade(answer: Sequence[Span], gold: Sequence[GoldSpan]) -> Grade:
    """Character-wise F1 against the closest accepted version. Empty against empty is 1.

    One span's choice is improved at a time. F1 is a ratio of sums over the spans, so this ends at
    the best version as long as the alternatives of different spans do not overlap.
    """
    given = set(answer)
    options = [_options(item) for item in gold]
    chosen = [
        next((option for option in choices if option and option[0] in given), choices[-1])
        for choices in options
    ]
    best, improved = character_f1(answer, _joined(chosen)), True
    while improved and best < 1:
        improved = False
        for index, choices in enumerate(options):
            for option in choices:
                if option != chosen[index]:
                    trial = [*chosen[:index], option, *chosen[index + 1 :]]
                    if (score := character_f1(answer, _joined(trial))) > best:
                        chosen, best, improved = trial, score, True
    return Grade(best, _joined(chosen))


def parse_gold(
    raw: object, text_length: int, labels: Collection[str] | None = None
) -> tuple[GoldSpan, ...]:
    """Spans in JSON, each perhaps with "alternatives" (spans) and "optional" (true or false)."""
    parse_spans(raw, text_length, labels)
    assert isinstance(raw, list)
    gold = {}
    for item in raw:
        [span] = parse_spans([item], text_length)
        others = parse_spans(item.get("alternatives") or [], text_length, labels)
        if not isinstance(optional := item.get("optional", False), bool):
            raise InputError(f'"optional" of span {span.start}-{span.end} must be true or false')
        gold[span] = GoldSpan(span, tuple(other for other in others if other != span), optional)
    return tuple(sorted(gold.values()))


def gold_to_json(gold: Iterable[GoldSpan]) -> list[dict[str, Any]]:
    return [
        {**span._asdict(), "alternatives": spans_to_json(alternatives), "optional": optional}
        for span, alternatives, optional in gold
    ]


def gold_from_json(stored: Sequence[Mapping[str, Any]]) -> tuple[GoldSpan, ...]:
    return tuple(
        GoldSpan(span, spans_from_json(item["alternatives"]), item["optional"])
        for span, item in zip(spans_from_json(stored), stored, strict=True)
    )


def _options(item: GoldSpan) -> list[Spans]:
    """The last is what an answer that matches none of them is first compared with."""
    spans: list[Spans] = [(span,) for span in (*item.alternatives, item.span)]
    return [*spans, ()] if item.optional else spans


def _joined(chosen: Iterable[Spans]) -> Spans:
    return tuple(sorted({span for option in chosen for span in option}))
