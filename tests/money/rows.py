"""Money's part of the worlds in which every page and route is walked."""

from decimal import Decimal

from annotation_platform.crowd.approval.decisions import approve_assignment
from annotation_platform.marketplaces.link.invitations import invite_annotators
from annotation_platform.marketplaces.link.payouts import make_payout
from annotation_platform.marketplaces.orders import place_order
from tests.builders import lead_of, make_annotator, make_paid_batch, work


def paid_and_invited(project, name="Paid"):
    """An order, a payout and an invitation, each the second of its kind."""
    lead, pay = lead_of(project), {"options": {"invitation_only": True}}
    batch = make_paid_batch(project, ["Paid work"], pay=pay, name=name)
    for number in range(2):
        assignment = approve_assignment(work(batch, make_annotator(project, f"{number}")), lead)
        order = place_order(assignment, lead, kind="bonus", key="k", text=name, amount=Decimal(1))
        payout = make_payout(project, lead)
    return order, payout, invite_annotators(batch, lead, names=[name, name])[1]


def money_bodies(batch):
    budget = {"cap": "200", "currency": "USD", "fair_rate": "15", "may_use_accounts": True}
    options = {"completion_code": "C1", "participant_parameter": "id", "hits_to_complete": 2}
    pay = {"marketplace": "link", "reward": "0.10", "mode": "live", "options": options}
    return {
        "POST publishing-pay": pay,
        "POST publishing-publish": {"confirmed_total": "0", "confirmed_mode": "live"},
        "POST money-budget": budget,
        "POST spending-projects": budget | {"project": batch.project_id},
        "POST payment-orders": {"kind": "bonus", "key": "a", "text": "Thanks", "amount": "1"},
        "POST sync-limit": {"limit": "500"},
        "POST order-resolve": {"happened": True},
        "POST hourly-pay-top-up": {"rate": "12", "batch": batch.pk, "confirmed_total": "0"},
        "POST work-invitation-invite": {"batch": batch.pk, "names": ["A"], "count": 1},
    }
