"""The requester's operations on HITs and HIT types. Limits are from AWS's API reference."""

import hashlib
import json
from collections import Counter

from annotation_platform.marketplaces.stand_ins.mturk import money, qualifications
from annotation_platform.marketplaces.stand_ins.mturk.account import (
    DAY,
    Account,
    Hit,
    Json,
    cents,
    dollars,
    find,
    new_id,
    require,
)
from annotation_platform.marketplaces.stand_ins.mturk.documents import read_question

TYPE_DEFAULTS = {"AutoApprovalDelayInSeconds": 30 * DAY, "QualificationRequirements": []}
TYPE_MEMBERS = ("Title", "Description", "Keywords", "Reward", "AssignmentDurationInSeconds")
LIMITS = {  # of a number, or of the length of a text or list
    "Title": (1, 128),
    "Description": (1, 2000),
    "Keywords": (0, 1000),
    "RequesterAnnotation": (0, 255),
    "QualificationRequirements": (0, 10),
    "AssignmentDurationInSeconds": (30, 365 * DAY),
    "AutoApprovalDelayInSeconds": (0, 30 * DAY),
    "LifetimeInSeconds": (30, 365 * DAY),
    "MaxAssignments": (1, 10**9),
    "NumberOfAdditionalAssignments": (1, 10**9),
}


def _check_limits(request: Json) -> None:
    for name, (low, high) in LIMITS.items():
        if (value := request.get(name)) is not None:
            size = value if isinstance(value, int) else len(value)
            require(low <= size <= high, f"{name} is {size}; it must be from {low} to {high}.")


def create_hit_type(account: Account, request: Json) -> Json:
    """The same properties give the same id."""
    _check_limits(request)
    given = {name: request[name] for name in (*TYPE_MEMBERS, *TYPE_DEFAULTS) if name in request}
    hit_type: Json = TYPE_DEFAULTS | given | {"Reward": str(dollars(cents(request["Reward"])))}
    for requirement in hit_type["QualificationRequirements"]:
        qualifications.check_requirement(account, requirement)
    type_id = hashlib.sha256(json.dumps(hit_type, sort_keys=True).encode()).hexdigest()[:30].upper()
    account.hit_types[type_id] = hit_type
    return {"HITTypeId": type_id}


def _price(account: Account, type_id: str, assignments: int) -> tuple[int, int]:
    hit_type = find(account.hit_types, "HITType", type_id)
    masters = any(
        each["QualificationTypeId"] == qualifications.masters_id(account)
        and each["Comparator"] != "DoesNotExist"
        for each in hit_type["QualificationRequirements"]
    )
    reward = cents(hit_type["Reward"])
    return reward, money.fee(reward, assignments=assignments, masters=masters)


def create_hit(account: Account, request: Json) -> Json:
    return create_hit_with_type(account, request | create_hit_type(account, request))


def create_hit_with_type(account: Account, request: Json) -> Json:
    token, places = request.get("UniqueRequestToken"), request.get("MaxAssignments", 1)
    account.refuse_repeat("CreateHIT", token, "HitAlreadyExists")
    _check_limits(request)
    for name in ("HITLayoutId", "HITLayoutParameters", "AssignmentReviewPolicy", "HITReviewPolicy"):
        require(name not in request, f"The stand-in does not support {name}.")
    require("Question" in request, "Question is missing.")
    read_question(request["Question"])
    reward, fee = _price(account, request["HITTypeId"], places)
    money.require_funds(account, places * (reward + fee))
    hit = Hit(
        id=new_id(),
        type_id=request["HITTypeId"],
        question=request["Question"],
        annotation=request.get("RequesterAnnotation"),
        token=token,
        max_assignments=places,
        created_at=account.now(),
        expires_at=account.now() + request["LifetimeInSeconds"],
        reward=reward,
        fee=fee,
    )
    account.hits[hit.id] = hit
    account.remember("CreateHIT", token, f'The HIT with ID "{hit.id}" already exists.')
    return {"HIT": describe_hit(account, hit)}


def get_hit(account: Account, request: Json) -> Json:
    return {"HIT": describe_hit(account, find(account.hits, "HIT", request["HITId"]))}


def list_hits(account: Account, _request: Json) -> list[Json]:
    return [describe_hit(account, hit) for hit in reversed(account.hits.values())]


def update_expiration(account: Account, request: Json) -> Json:
    hit, now = find(account.hits, "HIT", request["HITId"]), account.now()
    require(request["ExpireAt"] <= now + 365 * DAY, "ExpireAt is more than a year away.")
    if hit.expires_at <= now < request["ExpireAt"]:
        reopened = hit.max_assignments - len(hit.assignment_ids)
        money.require_funds(account, reopened * (hit.reward + hit.fee))
    hit.expires_at = max(request["ExpireAt"], now)
    return {}


def add_assignments(account: Account, request: Json) -> Json:
    hit, token = find(account.hits, "HIT", request["HITId"]), request.get("UniqueRequestToken")
    account.refuse_repeat("CreateAdditionalAssignmentsForHIT", token, "DuplicateRequest")
    _check_limits(request)
    more = request["NumberOfAdditionalAssignments"]
    require(
        not hit.max_assignments < 10 <= hit.max_assignments + more,
        "A HIT created with fewer than 10 assignments cannot be extended to 10 or more.",
        "InvalidMaximumAssignmentsIncrease",
    )
    money.require_funds(account, more * (hit.reward + hit.fee))
    hit.max_assignments += more
    message = f"The token {token} was already used by request {new_id()}."
    account.remember("CreateAdditionalAssignmentsForHIT", token, message)
    return {}


def change_type(account: Account, request: Json) -> Json:
    hit = find(account.hits, "HIT", request["HITId"])
    reward, fee = _price(account, request["HITTypeId"], hit.max_assignments)
    money.require_funds(account, account.open_places(hit) * (reward + fee - hit.reward - hit.fee))
    hit.type_id, hit.reward, hit.fee = request["HITTypeId"], reward, fee
    return {}


def describe_hit(account: Account, hit: Hit) -> Json:
    """Submitted work is in none of the three counts until it is approved or rejected."""
    counts = Counter(each.status for each in account.assignments_of(hit))
    places = account.open_places(hit)
    status = "Assignable" if places else "Unassignable" if counts["Accepted"] else "Reviewable"
    return {
        **account.hit_types[hit.type_id],
        **({"RequesterAnnotation": hit.annotation} if hit.annotation else {}),
        "HITId": hit.id,
        "HITTypeId": hit.type_id,
        "HITGroupId": hit.type_id[::-1],
        "CreationTime": int(hit.created_at),
        "Expiration": int(hit.expires_at),
        "Question": hit.question,
        "HITStatus": status,
        "HITReviewStatus": "NotReviewed",
        "MaxAssignments": hit.max_assignments,
        "NumberOfAssignmentsAvailable": places,
        "NumberOfAssignmentsPending": counts["Accepted"],
        "NumberOfAssignmentsCompleted": counts["Approved"] + counts["Rejected"],
    }
