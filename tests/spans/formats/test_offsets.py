import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation_platform.spans.dataset import Dataset, Document
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats import read_dataset, write_dataset
from annotation_platform.spans.formats.reading.countings import COUNTINGS, RARE_COUNTINGS, Ruler
from annotation_platform.spans.formats.reading.offsets import place_spans
from annotation_platform.spans.span import Span
from tests.spans.formats.files import found, marked

# Each tool's offset of the end of a text, worked out apart from the code under test.
COUNTS = [
    len,
    lambda text: len(text.encode("utf-16-le")) // 2,
    lambda text: len(text.replace("\r\n", "\n")),
    lambda text: len(text.replace("\r\n", "\n").encode("utf-16-le")) // 2,
    lambda text: len(text.replace("\r\n", "\n").replace("\n", "\r\n")),
    lambda text: len(text.encode()),
]
WORDS = ["green", "tea", "from", "Kyoto", "in", "tins,", "(fresh)", "harvest", "12", "gram"]


def line(text, *words, count=len):
    starts = [text.index(word) for word in words]
    edges = [(at, at + len(word)) for at, word in zip(starts, words, strict=True)]
    return {"text": text, "label": [[count(text[:s]), count(text[:e]), "X"] for s, e in edges]}


def placed(text, start, end, quote):
    (span,), _ = place_spans(text, [{"start": start, "end": end, "text": quote, "label": "X"}])
    return span[:2]


@given(st.lists(st.sampled_from(["a", "é", "药", "😀", "\r\n", "\n"]), max_size=8))
def test_every_counting_leads_back_to_code_points(pieces):
    text = "".join(pieces)
    for counting, count in zip([*COUNTINGS, *RARE_COUNTINGS], COUNTS, strict=True):
        ruler, starts = Ruler(text, counting), ["".join(pieces[:i]) for i in range(len(pieces) + 1)]
        assert [ruler.code_point(count(start)) for start in starts] == list(map(len, starts))
        assert ruler.code_point(count(text) + 1) is None


@pytest.mark.parametrize("count", COUNTS[:4])
@pytest.mark.parametrize("seed", range(3))
def test_the_word_edges_of_a_file_tell_its_counting(read, count, seed):
    draw, lines, expected = random.Random(seed), [], []
    for number in range(30):
        before = "".join(w + draw.choice([" ", " ", " 🔥", "\r\n"]) for w in draw.sample(WORDS, 5))
        # People also take a space along, or only a part of a word.
        word = draw.choice(["Matcha", "Matcha", "Matcha ", "Match"])
        lines.append({"id": number, **line(f"{before}Matcha and more", word, count=count)})
        expected.append((word, "X"))
    assert marked(read("doccano", tuple(lines))) == expected


def test_other_documents_decide_where_both_readings_fit(read):
    both = line("😀😀 a b c d", "b", count=COUNTS[1])
    clear = line("😀 green tea", "green", count=COUNTS[1])
    dataset = read("doccano", (both, clear))
    assert marked(dataset) == [("b", "X"), ("green", "X")]
    assert [each.effect for each in dataset.report.findings] == ["moved"]
    alone = read("doccano", (both,))
    assert marked(alone) == [("c", "X")]
    assert found(alone, "in two ways") == [1]


def test_one_file_may_have_imported_spans_beside_a_browsers(read):
    text = "😀😀 green tea from Kyoto today"
    lines = (*[line(text, "green", "Kyoto", count=COUNTS[1])] * 3, line(text, "green", "Kyoto"))
    assert marked(read("doccano", lines)) == [("green", "X"), ("Kyoto", "X")] * 4


@pytest.mark.parametrize("count", COUNTS)
def test_a_quote_decides_under_any_counting(count):
    before = "é😀\r\nb\n" * 30
    assert placed(before + "tea cup", count(before), count(before) + 3, "tea") == (180, 183)


def test_a_quote_is_looked_for_nearby_and_on_word_edges():
    assert placed("steam and tea", 2, 5, "tea") == (10, 13)
    assert placed("steam and tea", 1, 4, "tea") == (1, 4)
    assert placed("green tea today", 0, 9, "een te") == (0, 9)
    assert placed("green\ntea", 0, 9, "green\\ntea") == (0, 9)


@pytest.mark.parametrize(
    ("text", "start"), [("tea and tea", 4), ("and" + " more" * 9 + " tea", 0), ("and milk", 0)]
)
def test_a_quote_that_is_twice_near_far_or_absent_is_not_placed(text, start):
    with pytest.raises(InputError, match="quotes 'tea'"):
        placed(text, start, start + 3, "tea")


def test_a_file_whose_ends_are_inclusive_is_read_so(read):
    text = "Green tea and black tea from Assam or Kenya"
    words = ["Green tea", "black", "from", "Assam", "Kenya"]
    spans = [[text.index(each), text.index(each) + len(each) - 1, "X"] for each in words]
    dataset = read("doccano", ({"text": text, "label": spans},))
    assert [text[start:end] for start, end, _ in dataset.reference["in-1"]] == words
    assert dataset.report.spans_moved == 5


def test_offsets_that_count_words_do_not_pass_in_silence(read):
    line = {"text": "Green tea from Assam", "label": [[0, 2, "X"], [3, 4, "Y"]]}
    [finding] = read("doccano", (line,)).report.findings
    assert "most spans begin or end inside a word" in finding.kind


def test_stems_that_crowdspan_wrote_are_not_taken_for_inclusive_ends(tmp_path):
    stems = tuple(Span(start, start + 3, "X") for start in range(0, 25, 5))
    dataset = Dataset({"a": Document("a", "teas mugs pots lids cups")}, reference={"a": stems})
    write_dataset(dataset, tmp_path / "a.jsonl", "doccano")
    assert read_dataset(tmp_path / "a.jsonl", "doccano").reference == {"a": stems}
