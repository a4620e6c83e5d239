"""Spans that a file gives as quotes, and the confidences that it gives with spans."""

import pytest

from annotation_platform.spans.dataset import Answer, Dataset, Document
from annotation_platform.spans.formats import read_dataset, read_into, write_dataset
from annotation_platform.spans.formats.reading.rule import Reading
from annotation_platform.spans.span import Span
from tests.spans.formats.files import answered, found

TEXT = "😀 Xanax or LSD, then Xanax and Xanax"
FIRST, LSD, SECOND, THIRD = (Span(a, b, "Drug") for a, b in [(2, 7), (11, 14), (21, 26), (31, 36)])


def quote(words, **more):
    return {"text": words, "label": "Drug"} | more


@pytest.fixture
def answers(read_zip):
    def answers(*sets):
        lines = tuple(
            {"document": "d", "worker": f"w{number}", "machine": True, "spans": spans}
            for number, spans in enumerate(sets)
        )
        files = {"documents.jsonl": ({"id": "d", "text": TEXT},), "answers.jsonl": lines}
        return read_zip("exchange", files)

    return answers


def test_quotes_are_placed_in_order_and_a_missing_one_is_counted(answers):
    data = answers([quote("lsd", confidence=0.5), quote("Valium"), quote("Xanax", start=None)])
    assert data.answers == [Answer("d", "w0", (LSD, SECOND), machine=True, confidences={LSD: 0.5})]
    assert (found(data, "not in the text"), data.report.spans_lost) == ([1], 1)


def test_an_answer_of_only_missing_quotes_is_no_empty_answer(answers):
    data = answers([quote("Valium"), quote("")], [])
    assert answered(data) == [("w1", [])]
    assert (data.report.answers_left_out, data.report.spans_lost) == (1, 2)


def test_spans_with_offsets_say_which_mention_a_quote_means(answers):
    [answer] = answers([SECOND._asdict(), quote("Xanax")]).answers
    assert answer.spans == (SECOND, THIRD)


def test_a_quote_that_is_given_too_often_is_noted(answers):
    data = answers([quote("LSD", confidence=0.9), quote("LSD", confidence=0.2)])
    assert (data.answers[0].confidences, found(data, "more often")) == ({LSD: 0.9}, [1])


@pytest.mark.parametrize(
    "span", [quote("LSD", start=11), quote("LSD", begin=11), quote(5), {"text": "LSD"}, "LSD"]
)
def test_a_bad_span_beside_quotes_leaves_out_its_answer(answers, span):
    data = answers([quote("Xanax"), span], [quote("LSD")])
    assert (answered(data), found(data, "bad span")) == ([("w1", [("LSD", "Drug")])], [1])


def test_gold_is_left_out_whole_if_a_quote_is_missing(tmp_path):
    line = '{"text": "LSD", "spans": [{"text": "LSD", "label": "A"}, {"text": "X", "label": "A"}]}'
    (tmp_path / "in.jsonl").write_text(line)
    reading = Reading(data := Dataset(), "in.jsonl")
    reading.whole_sets_only = True
    read_into(reading, tmp_path / "in.jsonl", "jsonl")
    assert (data.reference, data.report.spans_lost) == ({}, 2)


@pytest.mark.parametrize(
    ("format_name", "more"), [("jsonl", {}), ("doccano", {}), ("prodigy", {"answer": "accept"})]
)
def test_a_confidence_follows_its_span_when_that_is_moved_or_respelled(read, format_name, more):
    in_utf16 = {"start": 3, "end": 8, "text": "Xanax", "label": "drug", "confidence": 0.25}
    line = {"id": "d", "text": TEXT, "spans": [in_utf16, quote("LSD", confidence=1)]} | more
    data = read(format_name, (line,), labels=("Drug",))
    assert data.reference == {"d": (FIRST, LSD)}
    assert data.reference_confidences == {"d": {FIRST: 0.25, LSD: 1.0}}


@pytest.mark.parametrize("value", [87, -0.1, "high", True, [0.5]])
def test_a_confidence_that_is_no_chance_is_counted_and_its_span_is_kept(answers, value):
    data = answers([LSD._asdict() | {"confidence": value}, quote("Xanax", confidence=None)])
    assert (data.answers[0].spans, data.answers[0].confidences) == ((LSD, SECOND), {})
    assert [(each.effect, each.count) for each in data.report.findings] == [("not read", 1)]


def test_only_the_exchange_format_holds_confidences_and_the_others_say_so(tmp_path):
    answer = Answer("d", "model", (FIRST, LSD), machine=True, confidences={LSD: 0.0})
    data = Dataset({"d": Document("d", TEXT)}, [answer])
    assert not write_dataset(data, tmp_path / "out", "exchange")
    assert read_dataset(tmp_path / "out", "exchange") == data
    assert write_dataset(data, tmp_path / "out.jsonl", "doccano").other["confidences left out"] == 1
