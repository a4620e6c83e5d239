"""Whoever does no better than chance is stopped under the default rules, and nobody else is."""

import random

import pytest
from django.urls import reverse

from annotation_platform.crowd.annotators.trust import judge_due_standings, overrule_standing
from annotation_platform.crowd.batches.candidates import Verifying
from annotation_platform.crowd.batches.lifecycle import create_batch, move_batch, update_batch
from annotation_platform.crowd.batches.selection import Selection
from annotation_platform.crowd.gold.grading import regrade, scores_of
from annotation_platform.crowd.models import Batch
from annotation_platform.crowd.work.admission import NoWork, why_stopped
from annotation_platform.crowd.work.leases import claim_hit
from annotation_platform.crowd.work.submissions import hit_listings
from annotation_platform.workflows.submitting import take_submission
from tests.api.client import in_project
from tests.builders import (
    make_annotator,
    make_batch,
    make_gold,
    make_listings,
    make_machine,
    make_paid_batch,
    spans_of,
)
from tests.machines.rows import pre_annotated_batch

TEXTS = [f"Lot {n} of our shop has MDMA and tea, sent by post today" for n in range(40)]
BLANK = [f"Lot {n} of our shop has cups and tea, sent by post today" for n in range(40)]


def careful(text):
    return spans_of(text, "MDMA", "LSD")


def nothing(text):
    return []


def everything(text):
    return spans_of(text, text)


def every_word(text):
    return spans_of(text, *text.split())


def at_random(text):
    return spans_of(text, random.choice(text.split()))


@pytest.fixture(autouse=True)
def seeded():
    random.seed(1)  # The product draws gold from this generator too.


def do_hits(batch, annotator, marking, most=100):
    """How many HITs they got."""
    for done in range(most):
        try:
            hit = claim_hit(batch, annotator)
        except NoWork:
            return done
        take_submission(hit, [{"spans": marking(row.text)} for row in hit_listings(hit.hit)])
    return most


def someone(batch, marking, most=100):
    annotator = make_annotator(batch.project)
    do_hits(batch, annotator, marking, most)
    return annotator


def stopped(batch):
    judge_due_standings()
    return {row.annotator: row.reason for row in batch.standings.filter(trusted=False)}


@pytest.mark.parametrize("make", [make_batch, make_paid_batch], ids=["seven", "cut to five"])
@pytest.mark.parametrize("marking", [everything, every_word])
def test_marking_the_whole_text_fails_the_quiz(project, make, marking):
    make_gold(project, 9, "Gold {} names mescaline", ["mescaline"])
    batch, annotator = make(project, TEXTS[:5]), make_annotator(project)
    assert do_hits(batch, annotator, marking) == 1
    assert min(scores_of(annotator.pk)) > 0.4
    assert "differed from the known" in why_stopped(batch, annotator)
    assert do_hits(make_batch(project), annotator, careful) == 0


def test_four_gold_questions_are_enough_against_marking_the_whole_text(project):
    make_gold(project, 4)
    batch = make_batch(project)
    assert do_hits(batch, make_annotator(project), everything) == 1


@pytest.mark.parametrize("marking", [nothing, everything, at_random])
@pytest.mark.parametrize(
    ("gold", "others", "reason"),
    [(15, 0, "gold"), (7, 2, "others"), (2, 2, "others"), (0, 2, "others")],
)
def test_turning_careless_is_stopped_within_five_hits(project, gold, others, reason, marking):
    if gold:
        make_gold(project, gold, "Gold lot {} of our shop has LSD and tea, sent by post today")
    batch = make_batch(project, TEXTS[:30])
    for _ in range(others):
        someone(batch, careful)
    annotator = someone(batch, careful, most=1 if gold else 0)
    assert do_hits(batch, annotator, marking) <= 5
    assert stopped(batch) == {annotator: reason}
    assert not annotator.answers.counted().exists()


def test_one_other_who_passed_the_quiz_is_enough_against_marking_nothing(project):
    make_gold(project, 2)
    batch = make_batch(project, TEXTS)
    someone(batch, careful)
    annotator = make_annotator(project)
    assert do_hits(batch, annotator, nothing) <= 5
    assert "other annotators" in why_stopped(batch, annotator)


def test_passing_the_quiz_does_not_make_random_marks_a_witness(project):
    make_gold(project, 7)
    batch = make_batch(project, BLANK)
    turncoat = someone(batch, careful, most=1)
    do_hits(batch, turncoat, lambda text: [] if "7" in text else at_random(text))
    assert someone(batch, careful) not in stopped(batch)


def test_the_first_annotator_is_judged_once_others_have_answered(project):
    batch = make_batch(project, TEXTS[:25])
    first = someone(batch, at_random)
    someone(batch, careful)
    assert stopped(batch) == {}  # Either of the two could be right.
    someone(batch, careful)
    assert stopped(batch) == {first: "others"}


def test_a_paid_batch_lets_nobody_run_far_ahead_marking_nothing(project):
    batch = make_paid_batch(project, BLANK)
    first = make_annotator(project)
    assert do_hits(batch, first, careful) == 5
    with pytest.raises(NoWork, match="as soon as another annotator"):
        claim_hit(batch, first)
    assert stopped(batch) == {}
    someone(batch, careful, most=1)
    assert do_hits(batch, first, careful) > 0
    assert do_hits(make_batch(project, BLANK), first, careful) == 8


def test_a_majority_of_spammers_stops_nobody_who_reads(project):
    batch = make_batch(project, TEXTS[:20], answers_wanted=8, max_redone_share=1)
    spammers = [someone(batch, each) for each in (nothing, everything, at_random) * 2]
    someone(batch, careful)
    assert stopped(batch) == {}
    someone(batch, careful)
    assert stopped(batch).keys() == set(spammers)


def test_people_who_fail_the_gold_together_are_no_witnesses(project):
    make_gold(project, 2, "Lot {} has LSD")
    batch = make_batch(project, TEXTS[:20])
    for _ in range(2):
        someone(batch, lambda text: spans_of(text, "Lot"))
    assert someone(batch, careful) not in stopped(batch)


def test_stray_marks_where_nothing_is_to_be_marked_stop_nobody(project):
    make_gold(project, 20)
    batch = make_batch(project, BLANK)
    someone(batch, lambda text: careful(text) or (at_random(text) if "3" in text else []))
    someone(batch, careful), someone(batch, careful)
    assert stopped(batch) == {}


@pytest.fixture
def turned(project):
    """Someone who did three HITs well and then marked nothing, in a batch without gold."""
    batch = make_batch(project, TEXTS)
    witnesses = [someone(batch, careful) for _ in range(2)]
    annotator = someone(batch, careful, most=3)
    assert do_hits(batch, annotator, nothing) == 2
    return batch, annotator, witnesses


def test_good_answers_from_before_go_on_counting(project, lead, turned):
    batch, annotator, _ = turned
    assert [bool(row.spans) for row in annotator.answers.counted()] == [True] * 15
    assert annotator.answers.filter(untrusted=True).count() == 10
    overrule_standing(batch, annotator, lead, trusted=False)
    assert not annotator.answers.counted().exists()
    overrule_standing(batch, annotator, lead, trusted=None)
    assert annotator.answers.counted().count() == 15
    overrule_standing(batch, annotator, lead, trusted=True)
    assert do_hits(batch, annotator, nothing) == 3
    assert annotator.answers.counted().count() == 40


def test_a_minimum_of_0_stops_nobody(project, lead, turned):
    batch, annotator, _ = turned
    update_batch(batch, lead, min_accuracy=0)
    assert stopped(batch) == {}
    assert do_hits(batch, annotator, nothing) == 3


def test_a_verdict_falls_with_its_witnesses(project, lead, turned):
    batch, _, witnesses = turned
    for witness in witnesses:
        overrule_standing(batch, witness, lead, trusted=False)
    assert stopped(batch) == dict.fromkeys(witnesses, "lead")


def test_pages_and_api_give_the_reason_that_the_rule_used(project, lead, client, turned):
    batch, annotator, _ = turned
    evidence = (
        "The latest checks, 10 against other answers, are no better than chance (skill 0.00)."
    )
    client.force_login(lead)
    for page, pk in (("batch-trust", batch.pk), ("annotator", annotator.pk)):
        html = client.get(reverse(page, args=[project.pk, pk])).text
        assert "Differs from the other answers" in html
        assert evidence in html
    api, why = in_project(project, lead), {"reason": "others", "evidence": evidence}
    trust = api.get(f"batches/{batch.pk}/trust/")
    assert trust["stopped"] == [{"annotator": annotator.pk, **why}]
    assert trust["would_exclude"] == [annotator.pk]
    assert api.get(f"batches/{batch.pk}/trust/?minimum=0")["would_exclude"] == []
    assert api.get(f"annotators/{annotator.pk}/")["standings"][0].items() >= why.items()


@pytest.mark.parametrize("state", ["closed", "imported"])
def test_a_later_lapse_leaves_finished_batches_alone(project, state):
    make_gold(project, 2)
    earlier = make_batch(project)
    annotator = someone(earlier, careful)
    Batch.objects.filter(pk=earlier.pk).update(state=state)
    batch = make_batch(project, TEXTS[:15])
    someone(batch, careful), someone(batch, careful)
    do_hits(batch, annotator, nothing)
    regrade(project.gold_questions.first())
    assert (stopped(batch), stopped(earlier)) == ({annotator: "others"}, {})


def test_correcting_the_gold_ends_a_lapse(project):
    gold = make_gold(project, 7, "Gold {} names mescaline", ["mescaline"])
    batch = make_batch(project)
    annotator = someone(batch, everything)
    assert stopped(batch) == {annotator: "gold"}
    for question in gold:
        question.spans[0]["start"] = 0
        question.save()
        regrade(question)
    assert stopped(batch) == {}


@pytest.mark.parametrize("marking", [nothing, lambda text: spans_of(text, "MDMA", "tea", "post")])
def test_a_verify_batch_stops_whoever_accepts_none_or_all(project, lead, marking):
    make_listings(project, TEXTS[:30])
    verify = Verifying([make_machine(project, "MDMA, Drug\ntea, Drug\npost, Drug")])
    batch = create_batch(project, lead, Selection(), verify=verify, name="Verify")
    batch = move_batch(batch, lead, "open")
    someone(batch, careful), someone(batch, careful)
    annotator = make_annotator(project)
    assert do_hits(batch, annotator, marking) <= 5
    assert stopped(batch) == {annotator: "others"}


def machine_and(*words):
    return lambda text: spans_of(text, "our shop", *words)


def test_a_trivial_change_does_not_earn_the_machines_grade(project):
    make_gold(project, 7, "Gold {} of our shop has LSD", ["our shop", "LSD"])
    batch = pre_annotated_batch(project, "our shop, Drug")
    trivial, right = someone(batch, machine_and("of")), someone(batch, machine_and("LSD"))
    assert (scores_of(trivial.pk), scores_of(right.pk)) == ([0] * 7, [1] * 7)
    assert stopped(batch) == {trivial: "gold"}


@pytest.mark.parametrize("marking", [machine_and(), machine_and("of")])
def test_without_gold_only_the_changes_to_a_machines_spans_are_compared(project, marking):
    batch = pre_annotated_batch(project, "our shop, Drug", TEXTS[:30])
    someone(batch, machine_and("MDMA")), someone(batch, machine_and("MDMA"))
    annotator = make_annotator(project)
    assert do_hits(batch, annotator, marking) <= 5
    assert stopped(batch) == {annotator: "others"}


def test_leaving_a_right_machine_alone_stops_nobody(project):
    make_gold(project, 20, "Gold {} of our shop has LSD", ["our shop", "LSD"])
    batch = pre_annotated_batch(project, "our shop, Drug", TEXTS[:30])
    for slip in ("tea", "post"):
        someone(batch, machine_and("LSD", slip))
    assert do_hits(batch, make_annotator(project), machine_and("LSD")) == 9
    assert stopped(batch) == {}


def test_good_work_still_counts_when_a_long_careless_run_pushes_it_out_of_sight(project):
    texts = [f"Lot {n} of our shop has MDMA and tea, sent by post today" for n in range(98)]
    batch = make_batch(project, texts, answers_wanted=3, listings_per_hit=5, max_redone_share=1)
    annotator = someone(batch, careful, most=8)
    do_hits(batch, annotator, lambda text: spans_of(text, random.choice(["tea", "post", "shop"])))
    others = [make_annotator(project) for _ in range(2)]
    for _ in range(20):
        for other in others:
            do_hits(batch, other, careful, most=1)
        judge_due_standings()
    assert stopped(batch) == {annotator: "others"}
    assert annotator.answers.counted().count() == 40
