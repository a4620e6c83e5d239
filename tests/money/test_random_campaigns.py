"""Seeded campaigns in which the crowd and the lead do their worst, and nobody raises the limit."""

import random
from contextlib import suppress
from datetime import timedelta
from decimal import Decimal
from itertools import takewhile

import pytest
from django.utils import timezone

from annotation_platform.crowd.approval.decisions import approve_assignment, reject_assignment
from annotation_platform.crowd.batches.lifecycle import move_batch, update_batch
from annotation_platform.crowd.models import Assignment
from annotation_platform.crowd.money import ledger
from annotation_platform.crowd.money.budgets import set_budget
from annotation_platform.crowd.money.rewards import release_lapsed_rewards
from annotation_platform.crowd.work.leases import claim_hit, expire_leases
from annotation_platform.marketplaces.estimates import estimate
from annotation_platform.marketplaces.publishing import publish_batch, set_pay
from annotation_platform.projects.errors import Refusal
from annotation_platform.spans.errors import InputError
from annotation_platform.workflows.submitting import take_submission
from tests.builders import answers_marking, make_annotator, make_batch, make_gold, sync
from tests.marketplaces.mturk.steps import fields_for
from tests.marketplaces.prolific.steps import Participant
from tests.money.steps import texts

MOST_STEPS, STEPS_WITHOUT_MONEY = 800, 50
MARKINGS = [("MDMA", "LSD"), ("MDMA", "LSD"), ("LSD",), ()]


class OwnLink:
    """Each site's `take` returns the function that hands the work in, or None if there is none."""

    stand_in = None

    def take(self, batch, name):
        held = claim_hit(batch, make_annotator(batch.project, name))
        return lambda marking: take_submission(held, answers_marking(held, *marking))


class Mturk:
    def __init__(self, stand_in):
        self.stand_in, self.crowd = stand_in, stand_in.crowd

    def take(self, batch, name):
        for hit_id in self.crowd.available(name)[:1]:
            held, deadline = self.crowd.accept(name, hit_id), timezone.now() + timedelta(minutes=40)

            def hand_in(marking, hit_id=hit_id, held=held, deadline=deadline):
                if timezone.now() < deadline:
                    self.crowd.submit(name, held, fields_for(self.stand_in, hit_id, marking))

            return hand_in
        return None


class Prolific:
    def __init__(self, stand_in):
        self.stand_in = stand_in

    def take(self, batch, name):
        if not self.stand_in.crowd.available(name):
            return None
        person, deadline = Participant(self.stand_in, name), timezone.now() + timedelta(minutes=40)
        person.arrive()
        if not (
            held := Assignment.objects.filter(prolific_submission__remote_id=person.id).first()
        ):
            return person.give_back()

        def hand_in(marking):
            take_submission(held, answers_marking(held, *marking))
            if timezone.now() < deadline:
                person.complete()

        return hand_in


class Campaign:
    def __init__(self, batch, lead, site, chance, clock):
        self.batch, self.lead, self.site, self.chance, self.clock = batch, lead, site, chance, clock
        self.people, self.in_hand, self.ran_out_of_money = ["A0"], {}, False

    def step(self):
        weights = {
            self.take: 12,
            self.hand_in: 8,
            self.reject: 3,
            self.approve: 3 * self.ran_out_of_money,  # or the batch would fill before that
            self.let_a_day_pass: 0.4,
            self.change_rules: 0.5,
            self.add_gold: 0.2,
            self.keep_up: 5,
        }
        with suppress(Refusal, InputError):
            self.chance.choices(list(weights), weights.values())[0]()

    def take(self):
        if self.chance.random() < 0.5:
            self.people.append(f"A{len(self.people)}")
        name = self.chance.choice(self.people[-3:])
        if name not in self.in_hand and (hand_in := self.site.take(self.batch, name)):
            self.in_hand[name] = hand_in

    def hand_in(self):
        for name in self._one_of(self.in_hand):
            self.in_hand.pop(name)(self.chance.choice(MARKINGS))

    def reject(self):
        for work in self.batch.assignments.filter(state="submitted", hit__is_quiz=False):
            reject_assignment(work, self.lead, reason="Careless")

    def approve(self):
        for work in self._one_of(self.batch.assignments.exclude(submitted_at=None)):
            approve_assignment(work, self.lead)

    def let_a_day_pass(self):
        self.clock.move_to(timezone.now() + timedelta(hours=25))
        self.keep_up()

    def change_rules(self):
        rules = {
            "quiz_questions": self.chance.choice([0, 4, 12]),
            "gold_share": self.chance.choice([0, 0.5]),
            "min_accuracy": self.chance.choice([0, 0.9]),
            "max_redone_share": 1,
        }
        update_batch(self.batch, self.lead, **rules)

    def add_gold(self):
        make_gold(self.batch.project, 3)

    def keep_up(self):
        """The background's work, and a lead who resumes whatever has paused."""
        expire_leases()
        release_lapsed_rewards()
        self.batch = move_batch(self.batch, self.lead, "open")
        error = sync(self.batch)
        is_short = ledger.shortage(self.batch, self.batch.reward + self.batch.fee)
        self.ran_out_of_money |= bool(is_short) or "budget" in error or "limit" in error

    def pay_all_that_can_be_paid(self):
        for hand_in in self.in_hand.values():
            with suppress(InputError):
                hand_in(MARKINGS[0])
        self.keep_up()
        for work in self.batch.assignments.exclude(submitted_at=None):
            with suppress(Refusal):
                approve_assignment(work, self.lead)
        sync(self.batch)

    def _one_of(self, things):
        things = list(things)
        return self.chance.sample(things, min(1, len(things)))


@pytest.fixture
def site(request):
    """With the name of its marketplace."""
    if request.param == "link":
        return "link", OwnLink()
    kind, fixture = {"mturk": (Mturk, "turk"), "prolific": (Prolific, "prolific")}[request.param]
    return request.param, kind(request.getfixturevalue(fixture))


def campaigns():
    for marketplace in ("link", "mturk", "prolific"):
        for seed in range(4):
            marks = [] if marketplace == "link" and seed < 2 else [pytest.mark.slow]
            yield pytest.param(marketplace, seed, marks=marks)


@pytest.mark.parametrize(("site", "seed"), list(campaigns()), indirect=["site"])
def test_neither_the_worst_case_nor_the_cap_is_passed(project, lead, time_machine, site, seed):
    random.seed(seed)
    (marketplace, site), chance = site, random.Random(seed)
    if chance.random() < 0.5:
        make_gold(project, 3)
    rules = {"answers_wanted": 2, "max_answers": chance.choice([None, 3]), "listings_per_hit": 3}
    draft = make_batch(project, texts(3), "draft", **rules)
    mode, options = "live" if marketplace == "link" else "rehearsal", {}
    if marketplace == "mturk":
        options = {"quiz_takers": 9, "lifetime_hours": 1000, "auto_approval_hours": 700}
    pay = {"marketplace": marketplace, "mode": mode, "reward": Decimal("0.50"), "options": options}
    quoted = estimate(draft := set_pay(draft, lead, **pay))
    cap = quoted.expected.total + 1 if seed % 2 else Decimal(500)
    set_budget(project, lead, cap=cap)
    batch = publish_batch(draft, lead, confirmed_total=quoted.expected.total)

    campaign = Campaign(batch, lead, site, chance, time_machine)
    for _ in takewhile(lambda _: not campaign.ran_out_of_money, range(MOST_STEPS)):
        campaign.step()
    for _ in range(STEPS_WITHOUT_MONEY):
        campaign.step()
    campaign.pay_all_that_can_be_paid()

    bound, spent = (
        min(cap, quoted.worst_case.total),
        ledger.totals(project, real=batch.is_live).spent,
    )
    assert max(batch.ledger.values_list("committed", flat=True)) <= bound
    assert 0 < spent <= bound
    if site.stand_in:
        assert site.stand_in.books()["totals"]["spent"] == spent
    assert campaign.ran_out_of_money  # or this campaign would prove nothing
