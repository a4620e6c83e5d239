from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given

from annotation_platform.spans.aggregation import METHODS, aggregate
from annotation_platform.spans.aggregation.vote import Vote
from annotation_platform.spans.dataset import Answer, Document
from annotation_platform.spans.errors import InputError
from tests.spans.crowds import character_labels, crowd, datasets

TEXT = "x" * 12
WHOLE, HALVES = [(0, 8, "X")], [(0, 4, "X"), (4, 8, "X")]


def consensus(method, threshold=None, **answers):
    return list(aggregate(crowd(TEXT, **answers), method, threshold)[0].spans)


@pytest.mark.parametrize(("method", "more_than"), [("majority", 0.5), ("union", 0)])
@given(dataset=datasets())
def test_characters_match_counting_one_by_one(method, more_than, dataset):
    counted, predictions = dataset.counted_answers(), aggregate(dataset, method)
    assert [prediction.document for prediction in predictions] == list(counted)
    for prediction, answers in zip(predictions, counted.values(), strict=True):
        expected = []
        for column in zip(*(character_labels(a.spans, 12) for a in answers), strict=True):
            label, votes = (Counter(sorted(filter(None, column))).most_common() or [(None, 0)])[0]
            expected.append(label if votes > more_than * len(answers) else None)
        assert character_labels(prediction.spans, 12) == expected


@pytest.mark.parametrize("method", METHODS)
@given(dataset=datasets())
def test_the_order_of_answers_does_not_matter(method, dataset):
    answers = [answer for group in dataset.counted_answers().values() for answer in group]
    backwards = aggregate(replace(dataset, answers=answers[::-1]), method)
    for one, other in zip(aggregate(dataset, method), backwards, strict=True):
        assert list(one.spans.items()) == list(other.spans.items())
        assert one.confidence == pytest.approx(other.confidence)


def test_neighbours_stay_apart_where_most_voters_kept_them_apart():
    assert consensus("majority", p=HALVES, q=HALVES, r=WHOLE) == HALVES
    assert consensus("majority", p=HALVES, q=HALVES, r=WHOLE, s=[], t=[]) == HALVES
    assert consensus("majority", p=HALVES, q=WHOLE, r=WHOLE) == WHOLE
    assert consensus("majority", p=HALVES, q=WHOLE) == WHOLE


def test_union_joins_spans_that_overlap_but_not_those_that_only_touch():
    assert consensus("union", p=[(0, 5, "X")], q=[(3, 8, "X")]) == WHOLE
    assert consensus("union", p=HALVES[:1], q=HALVES[1:]) == HALVES


def test_confidences():
    dataset = crowd(TEXT, p=[(0, 2, "X"), (5, 7, "Y")], q=[(0, 2, "X")], r=[])
    [prediction] = aggregate(dataset, "majority")
    assert prediction.spans == {(0, 2, "X"): 2 / 3}
    assert prediction.confidence == pytest.approx((2 / 3 + 1 + 0) / 3)
    dataset.documents["empty"] = Document("empty", TEXT)
    dataset.answers += [Answer("empty", name, ()) for name in "pq"]
    assert aggregate(dataset, "majority")[1].confidence == 1


@pytest.mark.parametrize("voters", range(1, 11))
def test_a_share_equal_to_the_threshold_is_kept(voters):
    answers = {f"a{n}": WHOLE + HALVES if n < voters else [] for n in range(10)}
    assert consensus("share", voters * 0.1, **answers) == sorted(WHOLE + HALVES)
    answers["a0"] = []
    assert consensus("share", voters * 0.1, **answers) == []


def test_weights_decide_the_vote_and_rounding_does_not():
    answers = crowd(TEXT, p=WHOLE, q=WHOLE, r=[(9, 11, "X")]).answers
    vote = Vote(answers, {"p": 1, "q": 1, "r": 6})
    prediction = vote.prediction(vote.by_character(0.5))
    assert (prediction.spans, prediction.confidence) == ({(9, 11, "X"): 0.75}, 0.75)
    assert Vote(answers, {"p": 0.1, "q": 0.2, "r": 0.3}).by_character(0.5) == []
    assert Vote(answers, {"p": 0, "q": 0, "r": 0}).by_character(0.5) == WHOLE


@pytest.mark.parametrize(
    ("method", "threshold", "cause"),
    [
        ("best", None, "choose one of sequence, majority"),
        ("majority", 0.3, "takes no threshold"),
        ("share", 40, "from 0 to 1"),
        ("share", float("nan"), "from 0 to 1"),
    ],
)
def test_bad_settings_are_refused(method, threshold, cause):
    with pytest.raises(InputError, match=cause):
        aggregate(crowd(TEXT), method, threshold)
