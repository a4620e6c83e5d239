import numpy as np
import pytest
from hypothesis import given

from annotation_platform.spans.aggregation import aggregate, dawid_skene
from annotation_platform.spans.dataset import Answer, Dataset, Document
from annotation_platform.spans.span import Span
from tests.spans.crowds import crowd, datasets


def fit_token_by_token(tags, rounds):
    """The paper's EM on a table of tokens by annotators, with no repeats merged."""
    given = np.eye(3)[tags]
    chances = given.mean(axis=1)
    for _ in range(rounds):
        counts = np.einsum("it,iag->atg", chances, given) + dawid_skene.SMOOTHING
        confusion = counts / counts.sum(axis=2, keepdims=True)
        prior = chances.sum(axis=0) + dawid_skene.SMOOTHING
        chances = prior * np.exp(np.einsum("iag,atg->it", given, np.log(confusion)))
        chances /= chances.sum(axis=1, keepdims=True)
    return chances


def one_word_documents(marks):
    dataset = Dataset({str(number): Document(str(number), "word") for number in range(len(marks))})
    for key, row in zip(dataset.documents, marks, strict=True):
        for annotator, marked in enumerate(row):
            dataset.answers.append(Answer(key, str(annotator), (Span(0, 4, "X"),) * int(marked)))
    return dataset


def test_it_is_the_plain_algorithm(monkeypatch):
    monkeypatch.setattr(dawid_skene, "MOST_ROUNDS", 4)
    monkeypatch.setattr(dawid_skene, "SETTLED", -np.inf)
    random = np.random.default_rng(0)
    marks = (random.random((200, 1)) < 0.4) ^ (random.random((200, 4)) < [0.1, 0.2, 0.3, 0.4])
    predictions = aggregate(one_word_documents(marks), "dawid-skene")
    for prediction, chances in zip(predictions, fit_token_by_token(marks * 1, 4), strict=True):
        expected = {(0, 4, "X"): 1 - chances[0]} if chances.argmax() else {}
        assert prediction.spans == pytest.approx(expected)


def test_it_finds_what_a_majority_misses():
    random = np.random.default_rng(0)
    truth = random.random(400) < 0.3
    marks = truth[:, None] & (random.random((400, 5)) < [0.95, 0.9, 0.2, 0.2, 0.2])
    dataset = one_word_documents(marks)
    errors = {
        method: sum(truth != [bool(each.spans) for each in aggregate(dataset, method)])
        for method in ("majority", "dawid-skene")
    }
    assert errors["dawid-skene"] < errors["majority"] / 3


def test_neighbours_and_long_spans_survive():
    spans = [(0, 7, "X"), (8, 13, "X"), (19, 23, "Y")]
    text = "one two three four five"
    [prediction] = aggregate(crowd(text, p=spans, q=spans, r=spans), "dawid-skene")
    assert list(prediction.spans) == spans
    assert min(*prediction.spans.values(), prediction.confidence) > 0.99


@pytest.mark.parametrize("method", ["dawid-skene", "crowdtruth"])
@given(dataset=datasets())
def test_any_answers_give_spans_in_the_text_and_chances(method, dataset):
    predictions = aggregate(dataset, method)
    assert [each.document for each in predictions] == list(dataset.counted_answers())
    for each in predictions:
        length = len(dataset.documents[each.document].text)
        assert all(0 <= start < end <= length for start, end, _ in each.spans)
        assert all(0 <= chance <= 1 for chance in (each.confidence or 0, *each.spans.values()))
