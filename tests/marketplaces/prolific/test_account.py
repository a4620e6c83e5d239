"""Live mode, pointed at the stand-in."""

import logging
from decimal import Decimal

import pytest

from annotation_platform.crowd.approval.decisions import approve_assignment
from annotation_platform.crowd.money.budgets import set_budget
from annotation_platform.marketplaces.models import Order, Posting
from annotation_platform.marketplaces.orders import place_order
from annotation_platform.marketplaces.stand_ins.faults import Fault
from annotation_platform.marketplaces.stand_ins.prolific import ProlificStandIn
from annotation_platform.projects.errors import Refusal
from tests.api.client import in_project
from tests.builders import make_paid_batch, sync
from tests.marketplaces.mturk.steps import money
from tests.marketplaces.prolific.steps import TOKEN, Participant, publish, work


@pytest.fixture
def prolific(settings):
    with ProlificStandIn(vat_percent=20, bonus_delay=600) as stand_in:
        settings.PROLIFIC_URL, settings.PROLIFIC_PROJECT = stand_in.url, "dummy"
        settings.PROLIFIC_TOKEN = stand_in.api.token = TOKEN
        settings.PUBLIC_URL = "https://labels.invalid"  # only written into the study
        yield stand_in


@pytest.mark.parametrize(
    ("setting", "value", "problem"),
    [
        ("PROLIFIC_TOKEN", "", "has not set up Prolific"),
        ("PROLIFIC_TOKEN", "wrong", "does not accept the operator's token"),
        ("PROLIFIC_TOKEN", f"{TOKEN}\nmore", "malformed"),
        ("PROLIFIC_TOKEN", f"“{TOKEN}”", "malformed"),
        ("PUBLIC_URL", "", "cannot reach this server"),
        ("PUBLIC_URL", "http://localhost:8000", "cannot reach this server"),
    ],
)
def test_problems_of_the_set_up(project, prolific, settings, setting, value, problem):
    setattr(settings, setting, value)
    with pytest.raises(Refusal, match=problem) as refused:
        publish(project, mode="live")
    assert TOKEN not in str(refused.value)
    assert prolific.books()["studies"] == []


def test_low_pay_and_another_currency_are_named(project, lead, prolific):
    set_budget(project, lead, cap=Decimal(100), currency="EUR")
    pay = {"marketplace": "prolific", "mode": "live", "options": {"estimated_minutes": 10}}
    with pytest.raises(Refusal, match=r"in EUR, but Prolific pays in USD.* 3\.00 USD an hour"):
        make_paid_batch(project, pay=pay)


def test_fees_are_the_workspaces_and_a_slow_bonus_is_waited_for(project, lead, prolific):
    batch = publish(project, mode="live")
    assert (batch.fee, len(prolific.books()["studies"])) == (Decimal("0.20"), 1)
    assignment = approve_assignment(work(prolific, "ann").assignment, lead)
    place_order(assignment, lead, kind="bonus", key="k", text="Thanks", amount=Decimal(3))
    prolific.faults.script("pay_bonus", Fault.LOSE_REPLY)
    sync(batch)
    assert "wait for it to show" in sync(batch)
    prolific.advance(minutes=11)
    assert (sync(batch), Order.objects.get().state) == ("", "done")
    assert money(batch)[1] == prolific.books()["totals"]["spent"] == Decimal("4.90")


def test_the_token_shows_nowhere(project, lead, prolific, client, caplog):
    caplog.set_level(logging.DEBUG)
    batch, ann = publish(project, mode="live"), Participant(prolific, "ann")
    prolific.api.token = "revoked"
    assert "token" in sync(batch)
    client.force_login(lead)
    api = in_project(project, lead)
    shown = [
        ann.arrive().text,
        client.get(f"/projects/{project.pk}/batches/{batch.pk}/").text,
        [api.get(f"batches/{batch.pk}/{rest}") for rest in ("", "prolific/")],
        api.rows("audit-log/"),
        Posting.objects.get().error,
        caplog.text,
    ]
    assert prolific.url in caplog.text
    assert TOKEN not in str(shown)
