"""Prolific itself keeps out whom the batch would turn away."""

import pytest

from annotation_platform.crowd.annotators.pools import add_to_pool, create_pool, remove_from_pool
from annotation_platform.crowd.annotators.trust import overrule_standing
from annotation_platform.crowd.batches.lifecycle import update_batch
from annotation_platform.crowd.models import Batch
from annotation_platform.crowd.work.leases import claim_hit
from annotation_platform.marketplaces.prolific.people import participant
from annotation_platform.marketplaces.prolific.status import status_of
from annotation_platform.marketplaces.stand_ins.faults import Fault
from annotation_platform.projects.errors import Refusal
from annotation_platform.workflows.submitting import take_submission
from tests.builders import answers_marking, make_batch, make_gold, sync
from tests.marketplaces.prolific.steps import publish, study, work


@pytest.fixture
def people(project):
    rehearsal = Batch(project=project, mode="rehearsal")
    return {name: participant(rehearsal, name) for name in ("ann", "bob")}


@pytest.fixture
def pool(project, lead, people):
    return add_to_pool(create_pool(project, lead, name="Known"), lead, annotators=[people["ann"]])


def admitted(prolific):
    return [name for name in ("ann", "bob", "stranger") if prolific.crowd.available(name)]


@pytest.mark.parametrize(
    ("rule", "before", "after"),
    [("only_pool", ["ann"], ["bob"]), ("barred_pool", ["bob", "stranger"], ["ann", "stranger"])],
)
def test_a_pool_is_sent_and_kept_in_step(
    project, lead, prolific, people, pool, rule, before, after
):
    batch = publish(project, **{rule: pool})
    assert admitted(prolific) == before
    add_to_pool(pool, lead, annotators=[people["bob"]])
    remove_from_pool(pool, lead, annotators=[people["ann"]])
    assert (sync(batch), admitted(prolific)) == ("", after)
    calls = prolific.faults.calls["update_group"]
    assert (sync(batch), prolific.faults.calls["update_group"]) == ("", calls)


def test_whoever_is_stopped_or_has_answered_everything_is_kept_out(project, lead, prolific, people):
    batch = publish(project)
    work(prolific, "ann")
    overrule_standing(batch, people["bob"], lead, trusted=False)
    assert (sync(batch), admitted(prolific)) == ("", ["stranger"])


def test_someone_who_failed_the_gold_of_another_batch_is_kept_out(project, prolific, people):
    make_gold(project, 7)
    quiz = claim_hit(make_batch(project, ["Other"], quiz_questions=7), people["bob"])
    take_submission(quiz, answers_marking(quiz))
    publish(project)
    assert admitted(prolific) == ["ann", "stranger"]


@pytest.mark.parametrize("call", ["create_group", "update_group"])
def test_groups_are_made_once_though_a_reply_is_lost(project, prolific, pool, call):
    batch = publish(project, only_pool=pool, offer=False)
    prolific.faults.script(call, Fault.LOSE_REPLY)
    assert (bool(sync(batch)), admitted(prolific)) == (True, [])
    assert (sync(batch), admitted(prolific), len(prolific.books()["groups"])) == ("", ["ann"], 2)


def test_a_filter_set_holds_together_with_a_pool(project, prolific, pool):
    age = {"filter_id": "age", "selected_range": {"lower": 30}}
    options = {"filter_set": prolific.researcher.save_filter_set([age])}
    publish(project, barred_pool=pool, options=options)
    assert (study(prolific)["filters"][0], admitted(prolific)) == (age, ["bob", "stranger"])


def test_a_pool_that_prolific_cannot_follow_stops_publishing(project, lead, prolific):
    allowlist = {"filter_id": "participant_group_allowlist", "selected_values": ["theirs"]}
    options = {"filter_set": prolific.researcher.save_filter_set([allowlist])}
    with pytest.raises(Refusal, match=r"Nobody in the pool “Empty” .* keep only one"):
        publish(project, only_pool=create_pool(project, lead, name="Empty"), options=options)


@pytest.mark.parametrize("had_it", [True, False])
def test_a_rule_that_a_published_study_cannot_follow_is_named(
    project, lead, prolific, pool, had_it
):
    batch = publish(project, only_pool=pool if had_it else None)
    assert status_of(batch).warnings == []
    batch = update_batch(batch, lead, only_pool=None if had_it else pool)
    assert (sync(batch), admitted(prolific)) == ("", ["ann"] if had_it else ["ann", "stranger"])
    assert "make a new batch" in status_of(batch).warnings[0]
