"""Qualification types, who holds them, and the requirements that HITs build from them."""

import operator

from annotation_platform.marketplaces.stand_ins.mturk.account import (
    Account,
    Annotator,
    Json,
    find,
    new_id,
    require,
)

APPROVAL_RATE = "000000000000000000L0"
NUMBER_APPROVED = "00000000000000000040"
ADULT = "00000000000000000060"
LOCALE = "00000000000000000071"
LIVE_MASTERS = "2F1QJWKUDD8XADTFD2Q0G6UTO95ALH"
SANDBOX_MASTERS = "2ARFPLSP75KLA8M8DH1HTEQVJT3SY6"

PRESENCE = ("Exists", "DoesNotExist")
SETS = ("In", "NotIn")
ORDERINGS = {
    "LessThan": operator.lt,
    "LessThanOrEqualTo": operator.le,
    "GreaterThan": operator.gt,
    "GreaterThanOrEqualTo": operator.ge,
}


def masters_id(account: Account) -> str:
    return LIVE_MASTERS if account.live else SANDBOX_MASTERS


def check_requirement(account: Account, requirement: Json) -> None:
    type_id: str = requirement["QualificationTypeId"]
    comparator: str = requirement["Comparator"]
    if type_id not in (APPROVAL_RATE, NUMBER_APPROVED, ADULT, LOCALE, masters_id(account)):
        kind = find(account.qualification_types, "QualificationType", type_id)
        require(kind["QualificationTypeStatus"] == "Active", f"{type_id} is inactive.")
    both = "RequiredToPreview" in requirement and "ActionsGuarded" in requirement
    require(not both, "Give ActionsGuarded or RequiredToPreview, not both.")
    wanted, unwanted, most = "IntegerValues", "LocaleValues", 15
    if type_id == LOCALE:
        wanted, unwanted, most = unwanted, wanted, 30
        require(comparator not in ORDERINGS, f"A locale cannot be compared with {comparator}.")
    require(not requirement.get(unwanted), f"{type_id} takes no {unwanted}.")
    values = requirement.get(wanted, [])
    if comparator in PRESENCE:
        require(not values, f"{comparator} takes no value.")
    else:
        most = most if comparator in SETS else 1
        require(1 <= len(values) <= most, f"{comparator} takes from 1 to {most} {wanted}.")
    for locale in requirement.get("LocaleValues", []):
        country = locale["Country"]
        require(country.isalpha() and country.isupper(), f"{country} is no ISO 3166 code.")


def meets(account: Account, annotator_id: str, requirement: Json) -> bool:
    """Whoever lacks the qualification fails every comparison, NotIn and NotEqualTo included."""
    annotator = account.annotators.get(annotator_id, Annotator())
    type_id: str = requirement["QualificationTypeId"]
    comparator: str = requirement["Comparator"]
    score = _score(account, annotator_id, annotator, type_id)
    if comparator in PRESENCE or score is None:
        return (score is None) == (comparator == "DoesNotExist")
    if comparator in ORDERINGS:
        return bool(ORDERINGS[comparator](score, requirement["IntegerValues"][0]))
    listed = score in requirement.get("IntegerValues", []) or any(
        locale["Country"] == annotator.country
        and locale.get("Subdivision") in (None, annotator.subdivision)
        for locale in requirement.get("LocaleValues", [])
    )
    return listed == (comparator in ("EqualTo", "In"))


def _score(account: Account, annotator_id: str, annotator: Annotator, type_id: str) -> int | None:
    if held := _granted(account, type_id, annotator_id):
        return int(held["IntegerValue"])
    return {
        # MTurk gives a newcomer 100%, whatever their record.
        APPROVAL_RATE: annotator.approval_rate if annotator.number_approved >= 100 else 100,
        NUMBER_APPROVED: annotator.number_approved,
        ADULT: int(annotator.adult),
        LOCALE: 1,
        masters_id(account): 1 if annotator.masters else None,
    }.get(type_id)


def _granted(account: Account, type_id: str, annotator_id: str) -> Json | None:
    held = account.qualifications.get(type_id, {}).get(annotator_id)
    return held if held and held["Status"] == "Granted" else None


def _holders(account: Account, request: Json) -> dict[str, Json]:
    return find(account.qualifications, "QualificationType", request["QualificationTypeId"])


def create_qualification_type(account: Account, request: Json) -> Json:
    require(request["Name"].strip() and request["Description"].strip(), "A text is empty.")
    require(len(request["Description"]) <= 2000, "Description has over 2000 characters.")
    require(
        all(kind["Name"] != request["Name"] for kind in account.qualification_types.values()),
        "You have already created a QualificationType with this name.",
        "QualificationTypeAlreadyExists",
    )
    type_id = new_id()
    account.qualifications[type_id] = {}
    account.qualification_types[type_id] = request | {
        "QualificationTypeId": type_id,
        "CreationTime": int(account.now()),
        "IsRequestable": True,
    }
    return {"QualificationType": account.qualification_types[type_id]}


def get_qualification_type(account: Account, request: Json) -> Json:
    type_id = request["QualificationTypeId"]
    return {"QualificationType": find(account.qualification_types, "QualificationType", type_id)}


def list_qualification_types(account: Account, request: Json) -> list[Json]:
    """A search, as on MTurk: it also finds types whose text merely contains the query."""
    query = request.get("Query", "").casefold()
    return [
        kind
        for kind in account.qualification_types.values()
        if any(query in kind.get(key, "").casefold() for key in ("Name", "Description", "Keywords"))
    ]


def associate_qualification(account: Account, request: Json) -> Json:
    holders, annotator_id = _holders(account, request), request["WorkerId"]
    find(account.annotators, "Worker", annotator_id)
    holders[annotator_id] = {
        "QualificationTypeId": request["QualificationTypeId"],
        "WorkerId": annotator_id,
        "GrantTime": int(account.now()),
        "IntegerValue": request.get("IntegerValue", 1),
        "Status": "Granted",
    }
    if request.get("SendNotification", True):
        name = account.qualification_types[request["QualificationTypeId"]]["Name"]
        message = {"annotator_id": annotator_id, "subject": "Qualification granted", "text": name}
        account.messages.append(message)
    return {}


def get_qualification_score(account: Account, request: Json) -> Json:
    held = _granted(account, request["QualificationTypeId"], request["WorkerId"])
    require(held, "You requested a Qualification that does not exist.", "QualificationDoesNotExist")
    return {"Qualification": held}


def disassociate_qualification(account: Account, request: Json) -> Json:
    get_qualification_score(account, request)["Qualification"]["Status"] = "Revoked"
    return {}


def list_holders(account: Account, request: Json) -> list[Json]:
    holders = _holders(account, request).values()
    return [held for held in holders if request.get("Status") in (None, held["Status"])]
