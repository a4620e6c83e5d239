"""Whatever a crowd does, in any order or all at once, the slots add up."""

import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from annotation_platform.crowd.approval.decisions import approve_assignment, reject_assignment
from annotation_platform.crowd.models import HitListing
from annotation_platform.crowd.work.admission import NoWork
from annotation_platform.crowd.work.leases import claim_hit
from annotation_platform.projects.errors import Refusal
from annotation_platform.workflows.submitting import take_submission
from tests.builders import answers_marking, make_annotator, make_batch, work


def act_at_random(batch, annotators, seed, steps):
    rng = random.Random(seed)
    past = timezone.now() - timedelta(minutes=1)
    for _ in range(steps):
        action = rng.choice(["claim"] * 3 + ["submit"] * 3 + ["lapse", "reject", "approve"])
        assignments = list(batch.assignments.exclude(state="approved"))
        assignment = rng.choice(assignments) if assignments else None
        with suppress(Refusal):
            if action == "claim" or assignment is None:
                claim_hit(batch, rng.choice(annotators))
            elif action == "submit":
                take_submission(assignment, answers_marking(assignment))
            elif action == "lapse":
                batch.assignments.filter(pk=assignment.pk).update(expires_at=past)
            elif action == "reject":
                reject_assignment(assignment, None, reason="At random")
            else:
                approve_assignment(assignment, None)


def assert_slots_add_up(batch):
    shown = Counter(HitListing.objects.values_list("listing", "hit__assignments__annotator"))
    assert set(shown.values()) == {1}
    for entry in batch.entries.all():
        answered = batch.answers.counted().filter(listing=entry.listing_id).count()
        leased = batch.assignments.filter(state="leased", hit__entries__listing=entry.listing_id)
        assert (entry.answered, entry.leased) == (answered, leased.count())
        assert entry.answered + entry.leased <= batch.answers_wanted


def in_threads(function, arguments):
    def call(argument):
        try:
            return function(argument)
        finally:
            connection.close()

    with ThreadPoolExecutor(len(arguments)) as pool:
        return list(pool.map(call, arguments))


@pytest.fixture
def batch(project):
    return make_batch(
        project, [f"text {n}" for n in range(12)], answers_wanted=2, listings_per_hit=3
    )


@pytest.mark.parametrize("seed", range(3))
def test_in_any_order(project, batch, seed):
    act_at_random(batch, [make_annotator(project) for _ in range(5)], seed, 100)
    assert_slots_add_up(batch)


@pytest.mark.django_db(transaction=True)
def test_all_at_once(project, batch):
    annotators = [make_annotator(project) for _ in range(8)]
    in_threads(lambda seed: act_at_random(batch, annotators, seed, 40), range(8))
    assert_slots_add_up(batch)


@pytest.mark.django_db(transaction=True)
def test_a_rush_with_two_tabs_each_fills_every_slot_exactly(project, batch):
    def until_none_is_left(annotator):
        with suppress(NoWork):
            while True:
                work(batch, annotator)

    in_threads(until_none_is_left, [make_annotator(project) for _ in range(5)] * 2)
    assert_slots_add_up(batch)
    assert batch.answers.counted().count() == batch.answers.count() == 24
