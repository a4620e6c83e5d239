"""Dawid-Skene: a confusion matrix for each annotator, over the BIO tags of tokens.

From Dawid and Skene (1979), "Maximum likelihood estimation of observer error-rates using the EM
algorithm".
"""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from annotation_platform.spans.aggregation.method import Evidence, Method
from annotation_platform.spans.dataset import Answer, Prediction
from annotation_platform.spans.overlap import flattened
from annotation_platform.spans.span import Span
from annotation_platform.spans.tokens import tokenize

MOST_ROUNDS = 100
SETTLED = 1e-5  # the gain in log likelihood, for each token, at which fitting stops
SMOOTHING = 0.01  # added to each count, so that no tag is impossible

# A tag is a number: 0 is outside, and label n has 2n + 1 to begin and 2n + 2 to go on.
OUTSIDE = 0
Floats = NDArray[np.float64]
Integers = NDArray[np.int64]


class _Votes(NamedTuple):
    """Tokens of a document that got the same tags from everyone are one item.

    Most of a text is such repeats, so that the fit has far fewer items than tokens.
    """

    item: Integers  # one entry a vote, like the next two
    annotator: Integers
    tag: Integers
    item_of_token: Integers


class _Tokens(NamedTuple):
    starts: Sequence[int]
    ends: Sequence[int]


def _predict(evidence: Evidence) -> list[Prediction]:
    groups = [sorted(own, key=lambda each: each.annotator) for own in evidence.answers.values()]
    if not groups:
        return []
    labels = sorted({span.label for own in groups for answer in own for span in answer.spans})
    tokens = [_tokens(evidence.documents[key].text) for key in evidence.answers]
    votes = _collect(groups, tokens, labels)
    chances = _fit(votes, 2 * len(labels) + 1).T
    items = np.split(votes.item_of_token, np.cumsum([len(own.starts) for own in tokens])[:-1])
    return [
        _decode(key, chances[own_items], own_tokens, labels)
        for key, own_items, own_tokens in zip(evidence.answers, items, tokens, strict=True)
    ]


def _tokens(text: str) -> _Tokens:
    tokens = tokenize(text)
    return _Tokens(array("i", [at for at, _ in tokens]), array("i", [at for _, at in tokens]))


def _collect(
    groups: Sequence[Sequence[Answer]], tokens: Sequence[_Tokens], labels: Sequence[str]
) -> _Votes:
    begin_tag = {label: 2 * number + 1 for number, label in enumerate(labels)}
    annotators: dict[str, int] = {}
    columns = item_of_vote, voter_of_vote, tag_of_vote, item_of_token = [
        array("q") for _ in _Votes._fields
    ]
    count = 0
    for answers, own in zip(groups, tokens, strict=True):
        voters = [annotators.setdefault(each.annotator, len(annotators)) for each in answers]
        items: dict[tuple[int, ...], int] = {}
        by_token = zip(*(_tags(each, own, begin_tag) for each in answers), strict=True)
        item_of_token.extend([items.setdefault(tags, count + len(items)) for tags in by_token])
        for tags, item in items.items():
            item_of_vote.extend([item] * len(voters))
            voter_of_vote.extend(voters)
            tag_of_vote.extend(tags)
        count += len(items)
    return _Votes(*(np.array(each, np.int64) for each in columns))


def _tags(answer: Answer, tokens: _Tokens, begin_tag: dict[str, int]) -> list[int]:
    """A token takes the label of its first labelled character."""
    tags, taken = [OUTSIDE] * len(tokens.starts), 0
    for start, end, label in flattened(answer.spans):
        first, last = bisect_right(tokens.ends, start, taken), bisect_left(tokens.starts, end)
        if first < last:
            tags[first:last] = [begin_tag[label]] + [begin_tag[label] + 1] * (last - first - 1)
            taken = last
    return tags


def _fit(votes: _Votes, tags: int) -> Floats:
    """The chance of each true tag (rows) for each item (columns), from the votes' shares on."""
    repeats = np.bincount(votes.item_of_token)
    items = len(repeats)
    if not items:
        return np.zeros((tags, 0))
    # A cell is a tag as one annotator gives it. Only those that occur take room.
    cells, cell = np.unique(votes.annotator * tags + votes.tag, return_inverse=True)
    owner = cells // tags
    counted = np.bincount(votes.tag * items + votes.item, minlength=tags * items)
    chances: Floats = counted.reshape(tags, items) / np.bincount(votes.item)
    before = -np.inf
    for _ in range(MOST_ROUNDS):
        for true in range(tags):
            expected = chances[true] * repeats
            given = np.bincount(cell, expected[votes.item])
            confusion = (given + SMOOTHING) / (np.bincount(owner, given)[owner] + SMOOTHING * tags)
            prior = (expected.sum() + SMOOTHING) / repeats.sum()
            chances[true] = np.log(prior) + np.bincount(votes.item, np.log(confusion)[cell])
        highest = chances.max(axis=0)
        np.exp(chances - highest, out=chances)
        total = chances.sum(axis=0)
        chances /= total
        likelihood = np.average(highest + np.log(total), weights=repeats)
        if likelihood - before < SETTLED:
            break
        before = likelihood
    return chances


def _decode(key: str, chances: Floats, tokens: _Tokens, labels: Sequence[str]) -> Prediction:
    """Tokens are independent in this model, so a span's chance is the product of theirs."""
    spans = {}
    for first, last, label in _runs(chances.argmax(axis=1)):
        begin, inside = chances[:, 2 * label + 1], chances[:, 2 * label + 2]
        opens = begin[first] + inside[first]
        if first:  # a tag that goes on opens a span only where there is none to go on with
            opens -= inside[first] * (begin[first - 1] + inside[first - 1])
        closes = 1 - inside[last] if last < len(inside) else 1
        span = Span(tokens.starts[first], tokens.ends[last - 1], labels[label])
        spans[span] = float(np.clip(opens * inside[first + 1 : last].prod() * closes, 0, 1))
    return Prediction(key, spans, _expected_f1(list(spans.values()), chances))


def _runs(tags: NDArray[np.intp]) -> Iterator[tuple[int, int, int]]:
    """The first token, the token after the last, and the label of each span."""
    label = (tags - 1) // 2
    goes_on = (tags % 2 == 0) & (label == np.r_[-2, label[:-1]])
    cuts = [*np.flatnonzero(~goes_on).tolist(), len(tags)]
    for first, last in pairwise(cuts):
        if tags[first] != OUTSIDE:
            yield first, last, int(label[first])


def _expected_f1(confidences: Sequence[float], chances: Floats) -> float:
    if not confidences:
        return float(chances[:, OUTSIDE].prod())
    begin, inside = chances[:, 1::2], chances[:, 2::2]
    true_spans = (begin + inside).sum() - (inside[1:] * (begin + inside)[:-1]).sum()
    return min(1.0, 2 * sum(confidences) / (len(confidences) + float(true_spans)))


DAWID_SKENE = Method(
    name="dawid-skene",
    summary="Learns which token tags each annotator confuses, and keeps each token's likeliest.",
    predict=_predict,
)
