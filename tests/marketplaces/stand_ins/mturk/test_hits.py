from datetime import UTC, datetime, timedelta

import pytest
from defusedxml import ElementTree

from annotation_platform.marketplaces.stand_ins.mturk import Refused
from tests.marketplaces.stand_ins.mturk_builders import (
    TERMS,
    external_question,
    hand_in,
    html_question,
    make_hit,
    refused,
)

PAST = datetime(2015, 1, 1, tzinfo=UTC)
MASTERS = "2ARFPLSP75KLA8M8DH1HTEQVJT3SY6"
LOCALE = "00000000000000000071"
RATE = "000000000000000000L0"


def needs(type_id, comparator, **values):
    return [{"QualificationTypeId": type_id, "Comparator": comparator, **values}]


def test_bad_hits_are_refused_and_leave_nothing(turk, requester):
    for code, changes in [
        ("ValidationException", {"Reward": "0.125"}),
        ("ValidationException", {"Reward": "1\n"}),
        ("ValidationException", {"UniqueRequestToken": "x" * 65}),
        ("ValidationException", {"QualificationRequirements": needs(RATE, "Above")}),
        ("InvalidParameterValue", {"Title": "x" * 129}),
        ("InvalidParameterValue", {"MaxAssignments": 0}),
        ("InvalidParameterValue", {"AutoApprovalDelayInSeconds": 30 * 86400 + 1}),
        ("InvalidParameterValue", {"Question": external_question("http://example.invalid/")}),
        ("InvalidParameterValue", {"QualificationRequirements": needs(RATE, "EqualTo")}),
        ("QualificationTypeDoesNotExist", {"QualificationRequirements": needs("NO", "Exists")}),
        ("XMLParseError", {"Question": html_question("a ]]> b")}),
        ("XMLParseError", {"Question": html_question("\x0c")}),
        ("XMLParseError", {"Question": html_question("\ud83d")}),
        ("XMLParseError", {"Question": "<HTMLQuestion/>"}),
        ("XMLParseError", {"Question": external_question("https://example.invalid/?a=1&b=2")}),
        ("InsufficientFunds", {"Reward": "9000"}),
    ]:
        with refused(code):
            make_hit(requester, **changes)
    assert turk.books()["hits"] == []


def test_a_question_is_measured_in_bytes(requester):
    body = "é" * 1000 + "x" * (65_535 - 2000 - len(html_question("")))
    make_hit(requester, Question=html_question(body))
    with refused("InvalidParameterValue", match="65536 bytes"):
        make_hit(requester, Question=html_question(body + "x"))


def test_a_token_names_its_hit_for_24_hours(turk, requester):
    first = make_hit(requester, UniqueRequestToken="one")
    turk.advance(hours=23, minutes=59)
    with refused("HitAlreadyExists", match=first):
        make_hit(requester, UniqueRequestToken="one")
    turk.advance(minutes=1)
    make_hit(requester, UniqueRequestToken="one")
    assert [hit["token"] for hit in turk.books()["hits"]] == ["one", "one"]


def test_extending_stops_short_of_ten_and_does_not_revive(turk, requester):
    hit_id = make_hit(requester, MaxAssignments=8)
    requester.update_expiration_for_hit(HITId=hit_id, ExpireAt=PAST)
    more = {"HITId": hit_id, "NumberOfAdditionalAssignments": 1}
    requester.create_additional_assignments_for_hit(**more, UniqueRequestToken="t")
    with refused("DuplicateRequest"):
        requester.create_additional_assignments_for_hit(**more, UniqueRequestToken="t")
    with refused("InvalidMaximumAssignmentsIncrease"):
        requester.create_additional_assignments_for_hit(**more)
    assert turk.crowd.available("AANN") == []
    requester.update_expiration_for_hit(HITId=hit_id, ExpireAt=turk.now() + timedelta(hours=1))
    assert requester.get_hit(HITId=hit_id)["HIT"]["NumberOfAssignmentsAvailable"] == 9


def test_accepted_work_outlives_its_hit(turk, requester):
    hit_id = make_hit(requester, MaxAssignments=2)
    assignment_id = turk.crowd.accept("AANN", hit_id)
    requester.update_expiration_for_hit(HITId=hit_id, ExpireAt=PAST)
    assert requester.get_hit(HITId=hit_id)["HIT"]["HITStatus"] == "Unassignable"
    assert requester.list_assignments_for_hit(HITId=hit_id)["Assignments"] == []
    text = "<a> & ]]> 💊\r\n"
    turk.crowd.submit("AANN", assignment_id, {"spans": text})
    reply = requester.get_assignment(AssignmentId=assignment_id)
    assert reply["HIT"]["HITStatus"] == "Reviewable"
    assert ElementTree.fromstring(reply["Assignment"]["Answer"]).findtext(".//{*}FreeText") == text


def test_a_returned_or_abandoned_id_goes_to_the_next_person(turk, requester):
    hit_id = make_hit(requester)
    assignment_id = turk.crowd.accept("AANN", hit_id)
    turk.crowd.give_back("AANN", assignment_id)
    assert turk.crowd.accept("ABOB", hit_id) == assignment_id
    turk.advance(seconds=600)
    assert turk.crowd.accept("ACAT", hit_id) == assignment_id
    with pytest.raises(Refused, match="not working on"):
        turk.crowd.submit("ABOB", assignment_id, {"spans": "[]"})


def test_nobody_takes_a_hit_twice(turk, requester):
    hit_id = make_hit(requester, MaxAssignments=2)
    hand_in(turk, hit_id)
    with pytest.raises(Refused, match="already taken"):
        turk.crowd.accept("AANN", hit_id)


def test_system_requirements(turk, requester):
    people = [
        turk.crowd.add("AMASTER", masters=True),
        turk.crowd.add("ASLOPPY", approval_rate=90),
        turk.crowd.add("ANEW", approval_rate=50, number_approved=5, country="IN"),
    ]
    for requirement, admitted in [
        (needs(MASTERS, "Exists"), ["AMASTER"]),
        (needs(RATE, "GreaterThan", IntegerValues=[90]), ["AMASTER", "ANEW"]),
        (needs("00000000000000000040", "GreaterThanOrEqualTo", IntegerValues=[6]), people[:2]),
        (needs(LOCALE, "In", LocaleValues=[{"Country": "IN"}, {"Country": "GB"}]), ["ANEW"]),
        (needs(LOCALE, "NotEqualTo", LocaleValues=[{"Country": "IN"}]), people[:2]),
    ]:
        hit_id = make_hit(requester, QualificationRequirements=requirement)
        assert [each for each in people if hit_id in turk.crowd.available(each)] == admitted


def test_our_own_qualification_excludes_once_the_type_changes(turk, requester):
    kind = {"Name": "Excluded", "Description": "x", "QualificationTypeStatus": "Active"}
    requester.create_qualification_type(**kind)
    with refused("QualificationTypeAlreadyExists"):
        requester.create_qualification_type(**kind)
    found = requester.list_qualification_types(Query="exclu", MustBeRequestable=False)
    [type_id] = [each["QualificationTypeId"] for each in found["QualificationTypes"]]
    holder = {"QualificationTypeId": type_id, "WorkerId": turk.crowd.add("AANN")}
    requester.associate_qualification_with_worker(**holder)
    hit_id = make_hit(requester)
    terms = TERMS | {"QualificationRequirements": needs(type_id, "DoesNotExist")}
    strict = requester.create_hit_type(**terms)["HITTypeId"]
    assert requester.create_hit_type(**terms)["HITTypeId"] == strict
    requester.update_hit_type_of_hit(HITId=hit_id, HITTypeId=strict)
    assert (turk.crowd.available("AANN"), turk.crowd.available("ABOB")) == ([], [hit_id])
    requester.disassociate_qualification_from_worker(**holder)
    assert turk.crowd.available("AANN") == [hit_id]
    listed = requester.list_workers_with_qualification_type(QualificationTypeId=type_id)
    assert [each["Status"] for each in listed["Qualifications"]] == ["Revoked"]
    with refused("QualificationDoesNotExist"):
        requester.disassociate_qualification_from_worker(**holder)


def test_ragged_pages_still_hold_every_row_once(turk, requester):
    type_id = requester.create_hit_type(**TERMS)["HITTypeId"]
    request = {"HITTypeId": type_id, "LifetimeInSeconds": 60, "Question": html_question()}
    made = [requester.create_hit_with_hit_type(**request)["HIT"]["HITId"] for _ in range(12)]
    first = requester.list_hits()
    assert first["NumResults"] == 10
    with refused("InvalidParameterValue", match="NextToken"):
        requester.list_assignments_for_hit(HITId=made[0], NextToken=first["NextToken"])
    turk.paging.ragged = True
    pages = list(requester.get_paginator("list_hits").paginate())
    assert pages[0]["HITs"] == []
    assert [hit["HITId"] for page in pages for hit in page["HITs"]] == made[::-1]
