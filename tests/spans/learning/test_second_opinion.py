"""The text model, with an encoder that gives each word a random vector of its own."""

import random
from dataclasses import replace
from zlib import crc32

import numpy as np
import pytest

from annotation_platform.spans.aggregation import aggregate
from annotation_platform.spans.dataset import Answer, Dataset, Document
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.learning.examples import Example
from annotation_platform.spans.learning.second_opinion import SecondOpinion, with_second_opinion
from annotation_platform.spans.span import Span
from annotation_platform.spans.tokens import token_texts
from tests.spans.learning import shop


def encoder(document):
    chances = [np.random.default_rng(crc32(word.encode())) for word in token_texts(document.text)]
    return np.array([each.normal(size=128) for each in chances], np.float32).reshape(-1, 128)


def test_it_finds_what_the_consensus_overlooked_and_reads_new_texts():
    truth, chance = shop.listings("train", 100), random.Random(0)
    lacking = [replace(e, spans=tuple(s for s in e.spans if chance.random() < 0.8)) for e in truth]
    assert lacking != truth
    model = SecondOpinion(encoder, [*lacking, Example(Document("blank", " "), ())])
    for example in [*truth, *shop.listings("new", 10), Example(Document("blank", " "), ())]:
        assert model.spans(example.document) == example.spans


def test_no_listing_is_judged_by_what_was_said_of_it_or_of_its_copies():
    odd = Example(Document("odd", "zorp zorp zorp zorp"), (Span(0, 19, "Odd"),))
    copies = [replace(odd, document=replace(odd.document, id=str(n))) for n in range(10)]
    model = SecondOpinion(encoder, [*shop.listings("train", 40), *copies])
    assert "Odd" not in {span.label for span in model.spans(odd.document)}
    others = [model.spans(Document("other", "zorp zorp zorp" + " " * n)) for n in range(8)]
    assert (Span(0, 14, "Odd"),) in others


def test_the_order_of_the_listings_changes_nothing():
    chance = random.Random(1)
    noisy = [
        replace(each, spans=tuple(span for span in each.spans if chance.random() < 0.3))
        for each in shop.listings("train", 30)
    ]
    models = SecondOpinion(encoder, noisy), SecondOpinion(encoder, reversed(noisy))
    one, other = ([model.spans(each.document) for each in noisy] for model in models)
    assert one == other


@pytest.mark.parametrize(("count", "cause"), [(19, "there are 19"), (30, "too few listings have")])
def test_too_little_to_learn_from_is_named(count, cause):
    with pytest.raises(InputError, match=cause):
        SecondOpinion(encoder, [replace(each, spans=()) for each in shop.listings("a", count)])


def test_it_answers_only_what_was_answered_and_displaces_nobody():
    examples = shop.listings("train", 31)
    documents = {each.document.id: each.document for each in examples}
    data = Dataset(documents, [Answer(e.document.id, "text model", e.spans) for e in examples[1:]])
    consensus = aggregate(data, "majority")
    counted = with_second_opinion(data, consensus, encoder).counted_answers()
    assert [len(answers) for answers in counted.values()] == [2] * 30
