"""Money forms that are sent twice, or from a page that is out of date."""

from decimal import Decimal

import pytest

from annotation_platform.crowd.batches.lifecycle import update_batch
from annotation_platform.crowd.money.budgets import budget_of, set_budget
from annotation_platform.marketplaces.models import MturkRun, Order
from annotation_platform.marketplaces.publishing import set_pay
from tests.builders import make_batch, make_paid_batch, sync
from tests.marketplaces.mturk.steps import publish
from tests.money.steps import paid_work
from tests.safety.test_out_of_date_writes import seen_on


@pytest.fixture
def site(client, lead):
    client.force_login(lead)
    return client


@pytest.fixture
def draft(project, lead):
    set_budget(project, lead, cap=Decimal(50))
    draft = make_batch(project, ["Pure MDMA"], "draft", answers_wanted=2)
    return set_pay(draft, lead, marketplace="link", reward=Decimal(1))


def test_an_old_budget_page_shows_what_is_stored_and_changes_nothing(site, project, lead):
    url = f"/projects/{project.pk}/money/"
    form = {"seen": seen_on(site.get(url)), "cap": "500", "currency": "USD"}
    set_budget(project, lead, cap=Decimal(20))
    page = site.post(url, form)
    assert "20.00 USD</span>" in page.text
    assert budget_of(project).cap == 20
    form["seen"] = seen_on(page)
    assert [site.post(url, form).status_code for _ in range(2)] == [302, 302]
    assert budget_of(project).cap == 500


def test_an_old_page_does_not_give_a_withdrawn_permission_back(site, api, project, lead):
    set_budget(project, lead, cap=Decimal(20), may_use_accounts=True)
    seen = seen_on(site.get("/spending/"))
    assert seen == api.get("money/budget/")["fingerprint"]
    assert seen == api.rows("/api/v1/spending/projects/")[0]["fingerprint"]
    set_budget(project, lead, cap=Decimal(20), may_use_accounts=False)
    change = {"cap": "30", "currency": "USD", "may_use_accounts": True}
    funding = change | {"project": project.pk}
    page = site.post("/spending/", funding | {"seen": seen}, follow=True)
    assert "changed after you loaded it" in page.text
    api.expect(409, "POST", f"money/budget/?seen={seen}", change)
    api.expect(409, "POST", f"/api/v1/spending/projects/?seen={seen}", funding)
    assert not budget_of(project).may_use_accounts


def test_pay_is_not_overwritten_unseen(site, api, project, lead, draft):
    url = f"/projects/{project.pk}/batches/{draft.pk}/pay/"
    seen = seen_on(site.get(url))
    set_pay(draft, lead, marketplace="link", reward=Decimal(2), options={"completion_code": "C7"})
    form = {"seen": seen, "mode": "live", "reward": "3", "option-hits_to_complete": 1}
    page = site.post(url, form)
    assert page.text.count("Stored now:") == 2
    assert "2.00 USD</span>" in page.text
    assert "C7</span>" in page.text
    pay = {"marketplace": "link", "reward": "3"}
    api.expect(409, "POST", f"batches/{draft.pk}/pay/?seen={seen}", pay)
    form["seen"] = seen_on(page)
    assert [site.post(url, form).status_code for _ in range(2)] == [302, 302]
    assert api.get(f"batches/{draft.pk}/")["reward"] == "3.00"


def test_a_worst_case_or_a_currency_that_nobody_saw_is_not_published(
    site, api, project, lead, draft
):
    path = f"batches/{draft.pk}/publish/"
    seen = seen_on(site.get(f"/projects/{project.pk}/{path}"))
    assert seen == api.get(f"batches/{draft.pk}/quote/")["fingerprint"]
    confirmed = {"confirmed_total": "2", "confirmed_mode": "live", "confirmed_currency": "USD"}
    update_batch(draft, lead, max_answers=9)  # which leaves the expected cost as it was
    site.post(f"/projects/{project.pk}/{path}", confirmed | {"seen": seen})
    api.expect(409, "POST", f"{path}?seen={seen}", confirmed)
    set_budget(project, lead, cap=Decimal(50), currency="KWD")
    assert "2.000 KWD, not 2.00 USD" in api.expect(409, "POST", path, confirmed)["detail"]
    assert not project.ledger.exists()


def test_an_extension_that_is_sent_twice_extends_once(site, api, project, turk):
    path = f"batches/{publish(project, offer=False).pk}/mturk/"
    seen, before = api.get(path)["fingerprint"], MturkRun.objects.get().ends_at
    assert seen in site.get(f"/projects/{project.pk}/{path.removesuffix('mturk/')}").text
    for _ in range(2):
        site.post(f"/projects/{project.pk}/{path}extend/", {"seen": seen, "hours": 24})
    api.expect(409, "POST", f"{path}extend/?seen={seen}", {"hours": 24})
    assert (MturkRun.objects.get().ends_at - before).total_seconds() == 24 * 3600


def test_an_order_or_a_top_up_that_is_sent_twice_pays_once(site, project):
    batch, home = make_paid_batch(project), f"/projects/{project.pk}/"
    first, _ = (paid_work(batch, name, 300) for name in "AB")
    url = f"{home}assignments/{first.pk}/orders/"
    bonus = {"kind": "bonus", "key": "k", "text": "Thanks", "amount": "0.50"}
    site.post(url, bonus)
    sync(batch)
    assert "is not sent again" in site.post(url, bonus, follow=True).text
    assert "nothing was ordered" in site.post(url, bonus | {"text": "Other"}, follow=True).text
    for _ in range(2):
        site.post(f"{home}money/hourly/", {"rate": "12", "confirmed_total": "0.50"})
    assert [order.amount for order in Order.objects.all()] == [Decimal("0.50")] * 2
