import itertools
import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation_platform.spans.dataset import Document, Prediction
from annotation_platform.spans.formats import read_dataset
from annotation_platform.spans.learning.decoding import Decoder
from annotation_platform.spans.learning.evaluation import breakdown
from annotation_platform.spans.learning.examples import Example, reference_examples
from annotation_platform.spans.learning.tags import tag, tagged_spans
from annotation_platform.spans.learning.windows import batches_by_length, sentence_starts, windows
from annotation_platform.spans.span import Span
from annotation_platform.spans.tokens import tokenize

LABELS = ("A", "B")
TAGS = ["O", "B-A", "I-A", "B-B", "I-B"]
tag_pairs = st.tuples(st.sampled_from(TAGS), st.sampled_from(TAGS))


@given(st.lists(st.lists(tag_pairs, min_size=1, max_size=8), min_size=1, max_size=5))
def test_f1_equals_seqevals(tmp_path_factory, sentences):
    from seqeval import metrics

    expected, found = ([[pair[side] for pair in each] for each in sentences] for side in (0, 1))
    path = tmp_path_factory.mktemp("conll") / "expected.conll"
    path.write_text("\n".join("".join(f"w\t{name}\n" for name in each) for each in expected))
    examples = reference_examples(read_dataset(path, "conll"))
    predictions = []
    for example, names in zip(examples, found, strict=True):
        spans = tagged_spans(list(map(TAGS.index, names)), tokenize(example.document.text), LABELS)
        predictions.append(Prediction("", {span: 1 for span, _ in spans}, 1))

    ours = breakdown(examples, predictions, [])

    for name in "precision", "recall", "f1":
        theirs = getattr(metrics, f"{name}_score")(expected, found, zero_division=0)
        assert (ours["span"][name] or 0) == pytest.approx(theirs)
    if ours["labels"]:
        by_label = metrics.f1_score(expected, found, average=None, zero_division=0)
        assert [each["span"]["f1"] for each in ours["labels"].values()] == pytest.approx(by_label)


def test_seen_and_unseen_spans_are_scored_apart():
    train = [Example(Document("t", "HAZE"), (Span(0, 4, "A"),))]
    test = Example(Document("d", "haze kush tea"), (Span(0, 4, "A"), Span(5, 9, "A")))
    found = Prediction("d", {Span(0, 4, "A"): 1, Span(10, 13, "A"): 1}, 1)
    scores = breakdown([test], [found], train)
    counts = {part: [scores[part][n] for n in ("tp", "fp", "fn")] for part in ("seen", "unseen")}
    assert counts == {"seen": [1, 0, 0], "unseen": [0, 1, 1]}


def test_tags_carry_weights_and_count_the_spans_they_cannot_hold():
    whole, inside, within_a_token = Span(0, 9, "A"), Span(5, 9, "B"), Span(13, 15, "B")
    example = Example(
        Document("d", "blue haze at 10mg"), (whole, inside, within_a_token), 0.5, {whole: 0.9}
    )
    tagged = tag(example, tokenize(example.document.text), LABELS)
    assert tagged == ([1, 2, 0, 3], [0.9, 0.9, 0.5, 0.5], 2)


@pytest.mark.parametrize("seed", range(12))
def test_decoding_agrees_with_trying_every_path(seed):
    chance = np.random.default_rng(seed)
    scores, moves = chance.normal(size=(4, 5)) * 2, chance.normal(size=(5, 5))
    scores[:, 0] += seed / 2
    tokens, odds = tokenize("a b c d"), Counter()
    for path in itertools.product(range(5), repeat=4):
        steps = itertools.pairwise((0, *path))
        if all(now in (0, 1, 3) or last in (now - 1, now) for last, now in steps):
            spans = frozenset(span for span, _ in tagged_spans(path, tokens, LABELS))
            odds[spans] = np.exp(scores[range(4), path].sum() + moves[path[:-1], path[1:]].sum())
    chances = Counter()
    for spans, each in odds.items():
        chances.update(dict.fromkeys(spans, each / odds.total()))
    best = max(odds, key=odds.get)

    found = Decoder(LABELS, moves).decode("d", tokens, scores)

    assert found.spans == pytest.approx({span: chances[span] for span in best})
    expected_f1 = 2 * sum(found.spans.values()) / (len(best) + chances.total())
    assert found.confidence == pytest.approx(expected_f1 if best else odds[best] / odds.total())


@given(
    st.sampled_from(["windows", "chunks", "sentences", "cut"]),
    st.lists(st.integers(1, 4), max_size=60),
    st.integers(4, 30),
    st.sets(st.integers(1, 59)),
)
def test_windows_fit_and_decide_each_token_once(way, sizes, room, breaks):
    found = windows(way, sizes, room, sorted(place for place in breaks if place < len(sizes)))
    decided = [place for window in found for place in window.decides]
    assert decided == list(range(len(decided) if way == "cut" else len(sizes)))
    for reads, decides in found:
        assert 0 < sum(sizes[place] for place in reads) <= room
        assert set(decides) <= set(reads)


@pytest.mark.parametrize(
    ("way", "parts"),
    [
        ("cut", ["a b. c 1.5\nd"]),
        ("chunks", ["a b. c 1.5", "d e f"]),
        ("sentences", ["a b.", "c 1.5", "d e f"]),
        ("windows", ["a b. c 1.5\nd", "5\nd e f"]),
    ],
)
def test_ways_to_read_a_long_text(way, parts):
    text = "a b. c 1.5\nd e f"
    tokens = tokenize(text)
    found = windows(way, [1] * len(tokens), 8, sentence_starts(text, tokens))
    assert [text[tokens[reads[0]][0] : tokens[reads[-1]][1]] for reads, _ in found] == parts


def test_batches_hold_everything_once_with_little_padding():
    chance = random.Random(0)
    lengths = [chance.randint(5, 200) for _ in range(2000)]
    batches = batches_by_length(lengths, 16, chance)
    assert sorted(itertools.chain(*batches)) == list(range(2000))
    assert sum(len(each) * max(lengths[i] for i in each) for each in batches) < 1.05 * sum(lengths)
    assert batches != batches_by_length(lengths, 16, chance)
