"""The requester's operations on submitted work: read, decide, add a bonus, write to its author."""

import re

from annotation_platform.marketplaces.stand_ins.mturk import money
from annotation_platform.marketplaces.stand_ins.mturk.account import (
    DAY,
    Account,
    Assignment,
    Json,
    cents,
    dollars,
    find,
    new_id,
    require,
)
from annotation_platform.marketplaces.stand_ins.mturk.hits import describe_hit

CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")


def _in_status(account: Account, request: Json, *statuses: str) -> Assignment:
    assignment = find(account.assignments, "Assignment", request["AssignmentId"])
    message = f"This operation can be called with a status of: {', '.join(statuses)}"
    require(assignment.status in statuses, message, "InvalidAssignmentState")
    return assignment


def _handed_in(account: Account, request: Json) -> Assignment:
    return _in_status(account, request, "Submitted", "Approved", "Rejected")


def _feedback(request: Json) -> str:
    feedback: str = request.get("RequesterFeedback", "")
    require(len(feedback) <= 1024, "RequesterFeedback has over 1024 characters.")
    require(not CONTROL_CHARACTERS.search(feedback), "RequesterFeedback has a control character.")
    return feedback


def _describe(assignment: Assignment) -> Json:
    times = {
        "AcceptTime": assignment.accepted_at,
        "SubmitTime": assignment.submitted_at,
        "AutoApprovalTime": assignment.due_at,
        "ApprovalTime": assignment.approved_at,
        "RejectionTime": assignment.rejected_at,
    }
    texts = {"Answer": assignment.answer, "RequesterFeedback": assignment.feedback}
    return {
        "AssignmentId": assignment.id,
        "WorkerId": assignment.annotator_id,
        "HITId": assignment.hit_id,
        "AssignmentStatus": assignment.status,
        **{name: int(at) for name, at in times.items() if at is not None},
        **{name: text for name, text in texts.items() if text},
    }


def get_assignment(account: Account, request: Json) -> Json:
    assignment = _handed_in(account, request)
    hit = account.hits[assignment.hit_id]
    return {"Assignment": _describe(assignment), "HIT": describe_hit(account, hit)}


def list_assignments(account: Account, request: Json) -> list[Json]:
    hit = find(account.hits, "HIT", request["HITId"])
    statuses = request.get("AssignmentStatuses") or ("Submitted", "Approved", "Rejected")
    found = [each for each in account.assignments_of(hit) if each.status in statuses]
    return [_describe(each) for each in sorted(found, key=lambda each: each.submitted_at or 0)]


def approve(account: Account, request: Json) -> Json:
    statuses = ("Submitted", "Rejected") if request.get("OverrideRejection") else ("Submitted",)
    assignment, feedback = _in_status(account, request, *statuses), _feedback(request)
    require(
        account.now() <= (assignment.submitted_at or 0) + 30 * DAY,
        "A rejection can be overridden only within 30 days of submission.",
        "InvalidAssignmentState",
    )
    cost = assignment.reward + assignment.fee
    money.require_funds(account, cost, already_held=assignment.status == "Submitted")
    money.pay(account, assignment, account.now())
    assignment.feedback = feedback
    return {}


def reject(account: Account, request: Json) -> Json:
    assignment, feedback = _in_status(account, request, "Submitted"), _feedback(request)
    require(feedback.strip(), "A rejection needs RequesterFeedback.")
    assignment.status, assignment.rejected_at = "Rejected", account.now()
    assignment.feedback = feedback
    return {}


def send_bonus(account: Account, request: Json) -> Json:
    token, amount = request.get("UniqueRequestToken"), cents(request["BonusAmount"])
    account.refuse_repeat("SendBonus", token, "DuplicateRequest")
    assignment = _handed_in(account, request)
    require(assignment.annotator_id == request["WorkerId"], "This is another Worker's assignment.")
    require(amount > 0, "BonusAmount must be at least 0.01.")
    require(request["Reason"].strip(), "A bonus needs a Reason.")
    fee = money.fee(amount)
    money.require_funds(account, amount + fee)
    account.funds -= amount + fee
    account.bonuses.append(
        {
            "hit_id": assignment.hit_id,
            "assignment_id": assignment.id,
            "annotator_id": assignment.annotator_id,
            "amount": amount,
            "fee": fee,
            "reason": request["Reason"],
            "token": token,
            "at": account.now(),
        }
    )
    message = f"The token {token} was already used by request {new_id()}."
    account.remember("SendBonus", token, message)
    return {}


def list_bonuses(account: Account, request: Json) -> list[Json]:
    require(("HITId" in request) != ("AssignmentId" in request), "Give HITId or AssignmentId.")
    if "HITId" in request:
        column, key = "hit_id", find(account.hits, "HIT", request["HITId"]).id
    else:
        column, key = "assignment_id", _handed_in(account, request).id
    return [
        {
            "WorkerId": bonus["annotator_id"],
            "AssignmentId": bonus["assignment_id"],
            "BonusAmount": str(dollars(bonus["amount"])),
            "Reason": bonus["reason"],
            "GrantTime": int(bonus["at"]),
        }
        for bonus in account.bonuses
        if bonus[column] == key
    ]


def notify(account: Account, request: Json) -> Json:
    """Those who cannot be reached are named in the reply; the call itself succeeds."""
    subject, text = request["Subject"], request["MessageText"]
    require(1 <= len(request["WorkerIds"]) <= 100, "Give from 1 to 100 WorkerIds.")
    require(1 <= len(subject) <= 200, "Subject must have from 1 to 200 characters.")
    require(1 <= len(text) <= 4096, "MessageText must have from 1 to 4096 characters.")
    work = account.assignments.values()
    known = {each.annotator_id for each in work if each.status not in money.UNDECIDED}
    failure = {
        "NotifyWorkersFailureCode": "HardFailure",
        "NotifyWorkersFailureMessage": "You have not approved or rejected this Worker's work.",
    }
    failures = []
    for annotator_id in request["WorkerIds"]:
        if annotator_id in known:
            message = {"annotator_id": annotator_id, "subject": subject, "text": text}
            account.messages.append(message)
        else:
            failures.append(failure | {"WorkerId": annotator_id})
    return {"NotifyWorkersFailureStatuses": failures}
