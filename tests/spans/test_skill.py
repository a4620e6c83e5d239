from statistics import fmean

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score

from annotation_platform.spans.annotators.skill import ShownListing
from annotation_platform.spans.gold import grade_of_correction
from annotation_platform.spans.span import Span

TEXT = "abcdefgh"
TAGS = st.lists(st.sampled_from(["", "A", "B"]), min_size=8, max_size=8)


def spans(tags):
    return tuple(Span(place, place + 1, tag) for place, tag in enumerate(tags) if tag)


def skill(one, other, shown=()):
    as_shown = ShownListing(TEXT, shown)
    return as_shown.skill(as_shown.choices(one), as_shown.choices(other))


@given(*[st.lists(st.sampled_from(["", "A"]), min_size=8, max_size=8)] * 2)
def test_with_one_label_it_is_cohens_kappa(one, other):
    assume(len({*one, *other}) == 2)
    assert skill(spans(one), spans(other)) == pytest.approx(cohen_kappa_score(one, other))


@given(TAGS, TAGS)
def test_what_takes_no_reading_has_no_skill(truth, shown):
    for answer in ((), spans(shown), (Span(0, 8, "A"),)):
        assert (skill(answer, spans(truth), spans(shown)) or 0) == pytest.approx(0)


@given(TAGS, TAGS, TAGS)
def test_it_is_symmetric_and_1_only_for_equal_answers(one, other, shown):
    found = skill(spans(one), spans(other), spans(shown))
    assert found == skill(spans(other), spans(one), spans(shown))
    assert found is None or (found == pytest.approx(1)) == (one == other)


def test_marking_at_random_has_no_skill_on_average():
    guesses = [(Span(place, place + 1, "A"),) for place in range(8)]
    assert fmean(skill(guess, (Span(2, 5, "A"),)) for guess in guesses) == pytest.approx(0)


@pytest.mark.parametrize(
    ("score", "machine", "grade"),
    [(0.79, 0.8, 0), (0.8, 0.8, 0), (0.81, 0.8, 0.09), (0.9, 0.8, 0.9), (0.3, 0, 0.3)],
)
def test_a_machines_part_of_a_grade_is_earned_by_mending_its_mistakes(score, machine, grade):
    assert grade_of_correction(score, machine) == pytest.approx(grade)
