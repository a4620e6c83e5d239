"""Fees, funds and the books."""

from annotation_platform.marketplaces.stand_ins.mturk.account import (
    Account,
    Assignment,
    Hit,
    Json,
    dollars,
    require,
)

UNDECIDED = ("Accepted", "Submitted")


def fee(amount: int, *, assignments: int = 1, masters: bool = False) -> int:
    """The fee on one reward or bonus. Each of its two parts is rounded half up to the cent."""
    percent = 40 if assignments >= 10 else 20
    return max(1, (amount * percent + 50) // 100) + ((amount * 5 + 50) // 100 if masters else 0)


def on_hold(account: Account) -> int:
    """What open places and undecided work may still cost."""
    places = sum(account.open_places(hit) * (hit.reward + hit.fee) for hit in account.hits.values())
    work = account.assignments.values()
    return places + sum(each.reward + each.fee for each in work if each.status in UNDECIDED)


def available(account: Account) -> int:
    return max(0, account.funds - on_hold(account))


def require_funds(account: Account, amount: int, *, already_held: bool = False) -> None:
    if amount > 0:
        enough = amount <= (account.funds if already_held else available(account))
        message = "This Requester has insufficient funds in their account for this transaction."
        require(enough, message, "InsufficientFunds")


def pay(account: Account, assignment: Assignment, at: float, *, automatic: bool = False) -> None:
    account.payments.append(
        {
            "hit_id": assignment.hit_id,
            "assignment_id": assignment.id,
            "annotator_id": assignment.annotator_id,
            "amount": assignment.reward,
            "fee": assignment.fee,
            "automatic": automatic,
            "overturned": assignment.status == "Rejected",
            "at": at,
        }
    )
    account.funds -= assignment.reward + assignment.fee
    assignment.status, assignment.approved_at, assignment.rejected_at = "Approved", at, None


def catch_up(account: Account) -> None:
    """Do what time does: reopen abandoned places, and approve work that nobody decided on."""
    now = account.now()
    if now < account.next_due_at:
        return
    waiting = [each for each in account.assignments.values() if each.status in UNDECIDED]
    account.next_due_at = float("inf")
    for assignment in sorted(waiting, key=lambda each: each.due_at):
        if assignment.due_at > now:
            account.next_due_at = assignment.due_at
            break
        if assignment.status == "Accepted":
            account.release(assignment)
        else:
            pay(account, assignment, assignment.due_at, automatic=True)


def get_account_balance(account: Account, _request: Json) -> Json:
    return {"AvailableBalance": str(dollars(available(account)))}


def books(account: Account) -> Json:
    """A copy of every HIT, payment, bonus and message, with totals. Amounts are Decimals."""
    rewards = sum(row["amount"] for row in account.payments)
    bonuses = sum(row["amount"] for row in account.bonuses)
    fees = sum(row["fee"] for row in account.payments + account.bonuses)
    return {
        "hits": [_hit_in_books(account, hit) for hit in account.hits.values()],
        "payments": [_in_dollars(row) for row in account.payments],
        "bonuses": [_in_dollars(row) for row in account.bonuses],
        "messages": [dict(row) for row in account.messages],
        "totals": {
            "rewards": dollars(rewards),
            "bonuses": dollars(bonuses),
            "fees": dollars(fees),
            "spent": dollars(rewards + bonuses + fees),
            "on_hold": dollars(on_hold(account)),
            "funds": dollars(account.funds),
        },
    }


def _in_dollars(row: Json) -> Json:
    return row | {"amount": dollars(row["amount"]), "fee": dollars(row["fee"])}


def _hit_in_books(account: Account, hit: Hit) -> Json:
    shown = ("id", "annotator_id", "status", "answer", "feedback")
    return {
        "id": hit.id,
        "type_id": hit.type_id,
        "annotation": hit.annotation,
        "token": hit.token,
        "max_assignments": hit.max_assignments,
        "open_places": account.open_places(hit),
        "expired": hit.expires_at <= account.now(),
        "reward": dollars(hit.reward),
        "fee": dollars(hit.fee),
        "assignments": [
            {name: getattr(each, name) for name in shown} for each in account.assignments_of(hit)
        ],
    }
