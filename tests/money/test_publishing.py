from datetime import timedelta
from decimal import Decimal

import pytest
from django.db.models import F

from annotation_platform.crowd.batches.lifecycle import create_batch, delete_draft
from annotation_platform.crowd.batches.selection import Selection
from annotation_platform.marketplaces.publishing import estimate, set_pay
from tests.api.client import Api, in_project
from tests.builders import (
    make_batch,
    make_listings,
    make_member,
    make_paid_batch,
    make_user,
    settle,
)
from tests.money.campaigns import CAMPAIGNS
from tests.money.steps import logged, texts, timed_work

LIVE_ON_MTURK = {"marketplace": "mturk", "mode": "live", "reward": "0.50"}


@pytest.fixture
def draft(project):
    settings = {"answers_wanted": 2, "max_answers": 3, "max_redone_share": 0.25}
    return f"batches/{make_batch(project, texts(4), 'draft', listings_per_hit=2, **settings).pk}/"


def test_drafts_like_those_of_the_thesis_are_estimated_at_its_totals(project, lead, turk):
    ids = [listing.pk for listing in make_listings(project, texts(600))]
    for rows, reward, total in CAMPAIGNS:
        settings = {"name": "Campaign", "answers_wanted": 3, "listings_per_hit": 1}
        batch = create_batch(project, lead, Selection(listing_ids=ids[:rows]), **settings)
        pay = {"marketplace": "mturk", "reward": Decimal(reward), "options": {"masters": True}}
        assert estimate(set_pay(batch, lead, **pay)).expected.total == total
        delete_draft(batch, lead)


def test_a_quote_gives_fees_the_worst_case_and_what_stands_in_the_way(api, draft, turk):
    api.post(draft + "pay/", LIVE_ON_MTURK)
    quote = api.get(draft + "quote/")
    assert quote["estimate"]["expected"] == {"rewards": "2.00", "fees": "0.40", "total": "2.40"}
    assert quote["estimate"]["worst_case"]["total"] == "5.40"  # 4, 4 further and 1 redone
    assert "no budget" in quote["problems"][0]
    assert quote["balance"] is None

    api.post("money/budget/", {"cap": "2", "may_use_accounts": True})
    assert "needs 2.40 USD" in api.get(draft + "quote/")["problems"][0]
    api.post("money/budget/", {"cap": "3"})
    quote = api.get(draft + "quote/")
    assert (quote["problems"], quote["balance"]) == ([], "1000.00")
    assert "does not cover the worst case" in quote["warnings"][0]


def test_only_the_cost_and_mode_that_were_seen_are_published(api, project, draft, turk):
    api.post("money/budget/", {"cap": "10", "may_use_accounts": True})
    api.post(draft + "pay/", LIVE_ON_MTURK)
    seen = {"confirmed_total": "2.40", "confirmed_mode": "live"}
    api.expect(409, "POST", draft + "open/")
    for stale in ({"confirmed_total": "2.00"}, {"confirmed_mode": "sandbox"}):
        api.expect(409, "POST", draft + "publish/", seen | stale)
    assert api.rows("ledger/") == []

    assert api.post(draft + "publish/", seen)["state"] == "open"
    api.expect(409, "POST", draft + "publish/", seen)
    api.expect(409, "POST", draft + "pay/", LIVE_ON_MTURK)
    assert api.get("money/budget/")["available"] == "7.60"
    assert [entry["expected"] for entry in logged(project, "batch published")] == ["2.40"]


def test_the_expected_hourly_pay_goes_by_a_pilot(api, project, draft):
    api.post(draft + "pay/", {"marketplace": "link", "reward": "0.50"})
    assert api.get(draft + "quote/")["time_measured_in"] is None
    pilot = make_paid_batch(project, texts(1))
    for name in "AB":
        timed_work(pilot, name, 90)
    quote = api.get(draft + "quote/")
    assert (quote["time_measured_in"], quote["hourly_pay"]) == (pilot.pk, "10.00")
    assert "under 12.00 USD an hour" in quote["warnings"][0]


def test_those_flagged_as_too_fast_do_not_raise_the_expected_pay(api, project, draft):
    api.post(draft + "pay/", {"marketplace": "link", "reward": "0.50"})
    pilot = make_paid_batch(project, texts(8), listings_per_hit=8, answers_wanted=4)
    for name, seconds in {"A": 90, "B": 90, "C": 0.1, "D": 0.1}.items():
        timed_work(pilot, name, seconds)
    pilot.assignments.update(leased_at=F("leased_at") - timedelta(minutes=15))
    settle()
    assert api.get(draft + "quote/")["hourly_pay"] == "10.00"


@pytest.mark.parametrize(
    "options",
    [
        {"masters": True},
        {"participant_parameter": "?id="},
        {"participant_parameter": "invitation"},
        {"completion_url": "javascript:alert(1)"},
        {"completion_url": "https://panel.example.org/?id={participant}"},
        {"hits_to_complete": 0},
    ],
)
def test_options_that_cannot_work_are_refused(api, draft, options):
    pay = {"marketplace": "link", "reward": "1", "options": options}
    assert next(iter(options)) in str(api.expect(400, "POST", draft + "pay/", pay))


def test_the_operator_funds_a_project_without_being_in_it(project):
    lead, operator = make_member(project, "lead"), make_user(is_operator=True)
    funding = {"project": project.pk, "cap": "50", "may_use_accounts": True}
    Api(lead).expect(403, "POST", "spending/projects/", funding)
    assert Api(operator).post("spending/projects/", funding)["cap"] == "50.00"
    in_project(project, lead).expect(409, "POST", "money/budget/", {"cap": "51"})
    assert logged(project, "budget set") == [{"cap": "50.00 USD", "may_use_accounts": True}]
