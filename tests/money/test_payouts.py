from decimal import Decimal

from annotation_platform.crowd.approval.decisions import reject_assignment
from annotation_platform.marketplaces.orders import place_order
from tests.builders import make_paid_batch, settle, sync
from tests.marketplaces.mturk import steps as on_mturk
from tests.money.steps import paid_work, payout_rows, texts, timed_work


def file_of(api, payout):
    rows = payout_rows(api.send("GET", f"payouts/{payout['id']}/file/").content)
    return [(row["name"], row["rewards"], row["bonuses"], row["total"]) for row in rows]


def test_each_payment_is_in_exactly_one_file(api, project, lead):
    batch = make_paid_batch(project, texts(2), listings_per_hit=1)
    first, _ = paid_work(batch, "Zoë"), paid_work(batch, "Zoë")
    timed_work(batch, "Undecided", 60)
    rejected = reject_assignment(timed_work(batch, '=B2, "or" so', 60), lead, reason="Empty")
    assert api.get("money/budget/")["to_pay_out"] == "1.00"
    earlier = api.create("payouts/", None)
    api.expect(409, "POST", "payouts/")

    api.post(f"assignments/{rejected.pk}/approve/")
    place_order(first, lead, kind="bonus", key="k", text="Thanks", amount=Decimal("0.1"))
    settle()
    later = api.create("payouts/", None)
    assert (earlier["total"], later["total"]) == ("1.00", "0.60")
    assert file_of(api, earlier) == [("Zoë", "1.00", "0.00", "1.00")]
    assert file_of(api, later) == [
        ("Zoë", "0.00", "0.10", "0.10"),
        ('\'=B2, "or" so', "0.50", "0.00", "0.50"),
    ]
    budget = api.get("money/budget/")
    assert (budget["spent"], budget["to_pay_out"]) == ("1.60", "0.00")


def test_what_a_marketplace_paid_is_in_no_file(api, project, turk):
    batch = make_paid_batch(project, pay=on_mturk.draft_pay("live"))
    sync(batch)
    on_mturk.work(turk, "A1")
    sync(batch)
    api.post(f"assignments/{batch.assignments.get().pk}/approve/")
    sync(batch)
    assert api.get("money/budget/")["spent"] == "0.60"
    api.expect(409, "POST", "payouts/")
