"""Scoring a model as CoNLL does: overall, by label, and on spans seen and unseen in training."""

from collections.abc import Iterable, Sequence
from typing import Any

from annotation_platform.spans.dataset import Prediction
from annotation_platform.spans.learning.examples import Example
from annotation_platform.spans.learning.model import Model
from annotation_platform.spans.measures.scores import Scores, score
from annotation_platform.spans.span import Span


def evaluate(model: Model, split: Sequence[Example], train: Iterable[Example]) -> dict[str, Any]:
    return breakdown(split, model.predict(each.document for each in split), train)


def f1_on(model: Model, split: Sequence[Example]) -> float:
    predictions = model.predict(each.document for each in split)
    found = [prediction.spans for prediction in predictions]
    return _score(split, [each.spans for each in split], found).span.f1 or 0.0


def breakdown(
    split: Sequence[Example], predictions: Sequence[Prediction], train: Iterable[Example]
) -> dict[str, Any]:
    """As `crowdspan score`, with `seen` and `unseen`: was that wording a span in training?"""
    known = {_wording(example, span) for example in train for span in example.spans}
    expected, found = [each.spans for each in split], [tuple(each.spans) for each in predictions]

    def only(span_sets: Sequence[Sequence[Span]], *, seen: bool) -> list[list[Span]]:
        return [
            [span for span in spans if (_wording(example, span) in known) == seen]
            for example, spans in zip(split, span_sets, strict=True)
        ]

    figures = _score(split, expected, found).as_json()
    for name, seen in ("seen", True), ("unseen", False):
        part = _score(split, only(expected, seen=seen), only(found, seen=seen))
        figures[name] = part.span.as_json()
    return figures


def _score(
    split: Sequence[Example], expected: Iterable[Iterable[Span]], found: Iterable[Iterable[Span]]
) -> Scores:
    keys = [str(place) for place in range(len(split))]  # ids may repeat among joined files
    return score(
        {key: example.document for key, example in zip(keys, split, strict=True)},
        dict(zip(keys, expected, strict=True)),
        dict(zip(keys, found, strict=True)),
    )


def _wording(example: Example, span: Span) -> str:
    return " ".join(example.document.text[span.start : span.end].casefold().split())
