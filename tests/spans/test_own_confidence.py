"""How the sequence method uses a machine's own confidences."""

from dataclasses import replace
from random import Random

import pytest

from annotation_platform.spans.aggregation import aggregate
from annotation_platform.spans.dataset import Answer, Dataset, Document
from annotation_platform.spans.measures.scores import score
from annotation_platform.spans.span import Span


def person_and_machine(seed):
    """A simulated pair on words of no meaning. The machine doubts its own mistakes."""
    chance, data = Random(seed), Dataset()
    for key in map(str, range(40)):
        words = ("".join(chance.choices("abcdefgh", k=4)) for _ in range(100))
        data.documents[key] = Document(key, " ".join(words))
        places = [Span(5 * at, 5 * at + 4, chance.choice("AB")) for at in range(0, 100, 2)]
        chance.shuffle(places)
        data.reference[key] = true = tuple(sorted(places[:5]))
        sure = {span: chance.uniform(0.8, 1) for span in true if chance.random() < 0.8}
        sure |= {span: chance.uniform(0.1, 0.6) for span in places[5:8]}
        data.answers += [
            Answer(key, "person", tuple(span for span in true if chance.random() < 0.6)),
            Answer(key, "machine", tuple(sorted(sure)), machine=True, confidences=sure),
        ]
    return data


def with_confidences(data, change):
    return replace(data, answers=[replace(a, confidences=change(a)) for a in data.answers])


def f1(data):
    found = {each.document: each.spans for each in aggregate(data)}
    return score(data.documents, data.reference, found).span.f1


@pytest.mark.parametrize("seed", range(2))
def test_confidences_that_tell_right_from_wrong_improve_the_consensus(seed):
    data = person_and_machine(seed)
    assert f1(data) > f1(with_confidences(data, lambda _: {})) + 0.02


@pytest.mark.parametrize("value", [0, 0.3, 1])
def test_the_same_confidence_on_every_span_changes_nothing(value):
    data = person_and_machine(0)
    alike = with_confidences(data, lambda answer: dict.fromkeys(answer.confidences, value))
    assert aggregate(alike) == aggregate(with_confidences(data, lambda _: {}))


def test_confidences_may_be_on_some_spans_only_and_on_spans_that_overlap_or_have_spaces():
    spans = Span(0, 4, "A"), Span(0, 3, "A"), Span(1, 2, "B"), Span(3, 4, "A"), Span(4, 8, "A")
    sure = dict(zip(spans[:4], (0.9, 0.8, 0.1, 0.5), strict=True))
    answers = [Answer("d", "machine", spans, confidences=sure), Answer("d", "w", spans[1::3])]
    [found] = aggregate(Dataset({"d": Document("d", "LSD MDMA")}, answers))
    assert tuple(found.spans) == spans[1::3]
