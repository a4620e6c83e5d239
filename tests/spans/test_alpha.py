import random

import krippendorff
import numpy as np
import pytest
from hypothesis import assume, given

from annotation_platform.spans.dataset import Answer, Dataset, Document
from annotation_platform.spans.measures.agreement import measure_agreement
from annotation_platform.spans.span import Span
from annotation_platform.spans.tokens import tokenize
from tests.spans.crowds import character_labels, datasets

CLASSES = [None, "X", "Y"]


def by_character(text, answers):
    return list(zip(*(character_labels(each.spans, len(text)) for each in answers), strict=True))


def by_token(text, answers):
    columns = by_character(text, answers)
    return [
        tuple(next(filter(None, own), None) for own in zip(*columns[start:end], strict=True))
        for start, end in tokenize(text)
    ]


def by_span(text, answers):
    given = [{span[:2]: span.label for span in each.spans} for each in answers]
    assume(all(len(own) == len(each.spans) for own, each in zip(given, answers, strict=True)))
    marked = [tuple(own.get(place) for own in given) for place in set().union(*given)]
    return marked + [unit for unit in by_token(text, answers) if not any(unit)]


@pytest.mark.parametrize(
    ("level", "units_of"), [("character", by_character), ("token", by_token), ("span", by_span)]
)
@given(dataset=datasets())
def test_alpha_is_the_krippendorff_packages(level, units_of, dataset):
    units = [
        unit
        for key, answers in dataset.counted_answers().items()
        if len(answers) > 1
        for unit in units_of(dataset.documents[key].text, answers)
    ]
    alpha = measure_agreement(dataset).summary()[level]["alpha"]
    if len({label for unit in units for label in unit}) < 2:
        assert alpha is None
    else:
        counts = np.array([[unit.count(label) for label in CLASSES] for unit in units])
        expected = krippendorff.alpha(value_counts=counts, level_of_measurement="nominal")
        assert alpha == pytest.approx(expected, abs=1e-9)


def simulated(documents, seed):
    """Three annotators who each find a span seven times in ten, so that true micro F1 is 0.7."""
    chance = random.Random(seed)
    dataset = Dataset({str(n): Document(str(n), "a b c d e f") for n in range(documents)})
    for key in dataset.documents:
        for name in "pqr":
            found = tuple(Span(at, at + 1, "X") for at in (0, 4, 8) if chance.random() < 0.7)
            dataset.answers.append(Answer(key, name, found))
    return dataset


def test_intervals_hold_their_figure_and_narrow_with_more_documents():
    few, many = (measure_agreement(simulated(n, 1)).summary()["span"] for n in (25, 400))
    for figure in "f1_micro", "alpha":
        (low, high), (near_low, near_high) = (own[f"{figure}_interval"] for own in (few, many))
        assert low < few[figure] < high
        assert near_low < many[figure] < near_high
        assert (high - low) / (near_high - near_low) == pytest.approx(4, rel=0.35)


@pytest.mark.slow
def test_the_interval_covers_the_truth_about_as_often_as_it_claims():
    summaries = [measure_agreement(simulated(50, seed)).summary() for seed in range(60)]
    intervals = [summary["span"]["f1_micro_interval"] for summary in summaries]
    assert sum(low <= 0.7 <= high for low, high in intervals) >= 52
    spread = np.std([summary["span"]["f1_micro"] for summary in summaries])
    assert np.diff(intervals).mean() == pytest.approx(2 * 1.96 * spread, rel=0.2)


def test_the_seed_alone_decides_the_intervals():
    one, again, other = (measure_agreement(simulated(20, 1), seed=n).summary() for n in (5, 5, 6))
    assert one == again != other
    assert one["span"]["alpha"] == other["span"]["alpha"]


def test_a_few_documents_get_no_interval():
    figures = measure_agreement(simulated(9, 1)).summary()["character"]
    assert figures["f1_micro_interval"] is figures["alpha_interval"] is None
