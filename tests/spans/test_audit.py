import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation_platform.spans.reviewing.audit import DEFAULT_SIZE, estimate_f1
from annotation_platform.spans.span import Span
from benchmarks.audit_coverage import WANTED, coverage, reviewed_consensus
from tests.shared_data import shared


def listing(right, missed=0, wrong=0):
    spans = tuple(Span(at, at + 1, "Drug") for at in range(missed + right + wrong))
    return spans[: missed + right], spans[missed:]


@pytest.mark.parametrize("method", ["majority", "weighted"])
def test_the_interval_covers_the_true_f1_of_a_real_crowd(method):
    found = coverage(reviewed_consensus(shared("news"), method), DEFAULT_SIZE)
    assert found.covered >= WANTED
    assert found.mean_width < 0.25


def test_the_interval_covers_where_a_few_listings_hold_all_the_errors():
    chance = random.Random(0)
    listings = {n: listing(0, 2, 2) if chance.random() < 0.04 else listing(2) for n in range(150)}
    assert coverage(listings, DEFAULT_SIZE).covered >= WANTED


@given(st.lists(st.tuples(st.integers(1, 9), *[st.integers(0, 5)] * 2), min_size=2, max_size=30))
def test_the_interval_holds_the_pooled_f1_and_narrows_with_more_listings(counts):
    sample = [listing(*each) for each in counts]
    right, missed, wrong = map(sum, zip(*counts, strict=True))
    few, many = estimate_f1(sample, 1000), estimate_f1(sample * 4, 1000)
    assert few.f1 == pytest.approx(2 * right / (2 * right + missed + wrong))
    assert 0 <= few.low < many.low <= few.f1 <= many.high <= few.high <= 1


def test_a_faultless_sample_is_no_certainty():
    assert 0.9 < estimate_f1([listing(3)] * DEFAULT_SIZE, 1000).low < 0.97


def test_without_spans_there_is_no_estimate():
    assert estimate_f1([listing(0)] * 29 + [listing(1)], 1000) is None
