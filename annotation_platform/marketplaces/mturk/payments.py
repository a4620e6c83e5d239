"""Approvals, rejections and bonuses, and MTurk's own record of them."""

from collections.abc import Iterator
from decimal import Decimal

from annotation_platform.crowd.models import Assignment, Batch
from annotation_platform.crowd.money import ledger
from annotation_platform.crowd.money.fees import mturk_fee
from annotation_platform.marketplaces.errors import Declined
from annotation_platform.marketplaces.interface import Charge
from annotation_platform.marketplaces.models import Order, Receipt
from annotation_platform.marketplaces.mturk.client import Client, Refused, plain
from annotation_platform.marketplaces.mturk.intake import state_of
from annotation_platform.marketplaces.mturk.pulling import assignments_in, survey
from annotation_platform.marketplaces.mturk.runs import hits_of


def decide(receipt: Receipt, client: Client) -> Receipt.State:
    """Send a decision to MTurk. It is safe to repeat, since MTurk refuses a second one."""
    assignment, which = receipt.assignment, {"AssignmentId": receipt.remote_id}
    try:
        if assignment.state == Assignment.State.APPROVED:
            overturns = receipt.state == Receipt.State.REJECTED
            client.call("approve_assignment", **which, OverrideRejection=overturns)
        else:
            client.call("reject_assignment", **which, RequesterFeedback=plain(assignment.reason))
    except Refused:
        state = state_of(client.call("get_assignment", **which)["Assignment"])
        if state == receipt.state:
            raise
        return state
    return Receipt.State(assignment.state)


def send_bonus(order: Order, client: Client, annotator_id: str) -> None:
    if order.attempts > 1 and bonus_was_paid(order, client):  # the token may be a day old
        return
    try:
        client.call_once(
            "send_bonus",
            WorkerId=annotator_id,
            AssignmentId=order.assignment.receipt.remote_id,
            BonusAmount=f"{order.amount:.2f}",
            Reason=_reason(order),
            UniqueRequestToken=order.token,
        )
    except Refused as refusal:
        is_repeat = order.token in refusal.detail or "Duplicate" in refusal.code
        if not is_repeat and not bonus_was_paid(order, client):
            raise


def bonus_was_paid(order: Order, client: Client) -> bool:
    which = {"AssignmentId": order.assignment.receipt.remote_id}
    paid = client.rows("list_bonus_payments", "BonusPayments", **which)
    return any(_reference(order) in bonus.get("Reason", "") for bonus in paid)


def statement(batch: Batch, client: Client) -> Iterator[Charge]:
    """What MTurk charged. It reports no fees, so they are derived from each HIT and bonus."""
    receipts = Receipt.objects.filter(assignment__batch=batch).select_related("assignment")
    subjects = {each.remote_id: ledger.subject_of(each.assignment) for each in receipts}
    bonuses = Order.objects.filter(assignment__batch=batch, kind=Order.Kind.BONUS)
    ordered = {_reference(order): ledger.subject_of(order) for order in bonuses}
    remote_ids = list(hits_of(batch).exclude(remote_id="").values_list("remote_id", flat=True))
    failures: list[Declined] = []
    for hit in survey(client, remote_ids, failures):
        reward, masters = Decimal(hit["Reward"]), batch.options["masters"]
        fee = mturk_fee(reward, assignments=hit["MaxAssignments"], masters=masters)
        for remote in assignments_in(client, hit["HITId"]):
            if state_of(remote) == Receipt.State.APPROVED:
                remote_id = remote["AssignmentId"]
                yield Charge(subjects.get(remote_id, f"unknown work {remote_id}"), reward, fee)
        for bonus in client.rows("list_bonus_payments", "BonusPayments", HITId=hit["HITId"]):
            amount, reference = (
                Decimal(bonus["BonusAmount"]),
                bonus.get("Reason", "").split("\n")[-1],
            )
            subject = ordered.get(reference, f"unknown bonus on {bonus['AssignmentId']}")
            yield Charge(subject, amount, mturk_fee(amount))
    if failures:
        raise failures[0]


def _reason(order: Order) -> str:
    return f"{plain(order.text)}\n{_reference(order)}"


def _reference(order: Order) -> str:
    """A mark that tells bonuses apart: MTurk lists them without tokens, and two can be alike."""
    return f"Reference: {order.token[:10]}"
