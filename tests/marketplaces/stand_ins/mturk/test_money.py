from decimal import Decimal

import pytest

from annotation_platform.marketplaces.stand_ins.mturk import MTurkStandIn
from annotation_platform.marketplaces.stand_ins.mturk.money import fee
from tests.marketplaces.stand_ins.mturk_builders import hand_in, make_hit, refused


def bonus(requester, assignment_id, **changes):
    request = {"WorkerId": "AANN", "BonusAmount": "1.00", "Reason": "Thanks"} | changes
    requester.send_bonus(AssignmentId=assignment_id, **request)


def test_fees_give_the_totals_that_bogensperger_2021_paid():
    """Table A.3: HITs, reward in cents and total in dollars, for three Masters a HIT."""
    hits = [100, 300, 600, 100, 200, 200, 200, 500, 300]
    rewards = [11, 11, 11, 25, 25, 30, 25, 9, 11]
    totals = [
        count * 3 * (reward + fee(reward, assignments=3, masters=True)) / 100
        for count, reward in zip(hits, rewards, strict=True)
    ]
    assert totals == [42, 126, 252, 93, 186, 228, 186, 165, 126]


def test_a_fee_is_a_cent_at_least_and_doubles_at_ten_assignments():
    assert [fee(0), fee(2), fee(100, assignments=9), fee(100, assignments=10)] == [1, 1, 20, 40]


def test_the_books_follow_each_cent(turk, requester):
    turk.set_funds("10")
    masters = [{"QualificationTypeId": "2ARFPLSP75KLA8M8DH1HTEQVJT3SY6", "Comparator": "Exists"}]
    hit_id = make_hit(requester, MaxAssignments=3, QualificationRequirements=masters)
    assert requester.get_account_balance()["AvailableBalance"] == "9.07"
    assignment_id = hand_in(turk, hit_id, turk.crowd.add("AANN", masters=True))
    requester.approve_assignment(AssignmentId=assignment_id)
    with refused("InvalidAssignmentState"):
        requester.approve_assignment(AssignmentId=assignment_id, OverrideRejection=True)
    bonus(requester, assignment_id, UniqueRequestToken="b")
    with refused("DuplicateRequest"):
        bonus(requester, assignment_id, UniqueRequestToken="b")
    with refused("InvalidParameterValue", match="another Worker"):
        bonus(requester, assignment_id, WorkerId="ABOB")
    [paid] = requester.list_bonus_payments(HITId=hit_id)["BonusPayments"]
    assert paid["BonusAmount"] == "1.00"
    assert {name: str(amount) for name, amount in turk.books()["totals"].items()} == {
        "rewards": "0.25",
        "bonuses": "1.00",
        "fees": "0.26",
        "spent": "1.51",
        "on_hold": "0.62",
        "funds": "8.49",
    }
    turk.advance(hours=1)
    assert requester.get_account_balance()["AvailableBalance"] == "8.49"


def test_nothing_is_paid_without_funds(turk, requester):
    assignment_id = hand_in(turk, make_hit(requester))
    turk.set_funds("0.29")
    with refused("InsufficientFunds"):
        requester.approve_assignment(AssignmentId=assignment_id)
    turk.set_funds("0.30")
    with refused("InsufficientFunds"):
        bonus(requester, assignment_id, BonusAmount="0.01")
    requester.approve_assignment(AssignmentId=assignment_id)
    assert turk.books()["totals"]["funds"] == 0


def test_a_rejection_keeps_the_place_and_can_be_overturned_for_30_days(turk, requester):
    hit_id = make_hit(requester, MaxAssignments=2)
    early, late = hand_in(turk, hit_id), hand_in(turk, hit_id, "ABOB")
    for feedback in (" ", "x" * 1025, "\x07"):
        with refused("InvalidParameterValue"):
            requester.reject_assignment(AssignmentId=early, RequesterFeedback=feedback)
    for each in (early, late):
        requester.reject_assignment(AssignmentId=each, RequesterFeedback="Empty")
    assert turk.crowd.available("ACAT") == []
    turk.advance(days=29)
    with refused("InvalidAssignmentState"):
        requester.approve_assignment(AssignmentId=early)
    requester.approve_assignment(AssignmentId=early, OverrideRejection=True)
    turk.advance(days=1, seconds=1)
    with refused("InvalidAssignmentState", match="30 days"):
        requester.approve_assignment(AssignmentId=late, OverrideRejection=True)
    [payment] = turk.books()["payments"]
    assert (payment["assignment_id"], payment["overturned"]) == (early, True)


def test_undecided_work_is_approved_by_itself(turk, requester):
    assignment_id = hand_in(turk, make_hit(requester, AutoApprovalDelayInSeconds=3600))
    turk.advance(minutes=59)
    assert turk.books()["payments"] == []
    turk.advance(minutes=1)
    with refused("InvalidAssignmentState"):
        requester.reject_assignment(AssignmentId=assignment_id, RequesterFeedback="Late")
    assert [payment["automatic"] for payment in turk.books()["payments"]] == [True]


def test_messages_reach_only_those_whose_work_was_decided(turk, requester):
    hit_id = make_hit(requester, MaxAssignments=2)
    requester.approve_assignment(AssignmentId=hand_in(turk, hit_id))
    hand_in(turk, hit_id, "ABOB")
    reply = requester.notify_workers(Subject="Hi", MessageText="News", WorkerIds=["AANN", "ABOB"])
    assert [each["WorkerId"] for each in reply["NotifyWorkersFailureStatuses"]] == ["ABOB"]
    with refused("InvalidParameterValue"):
        requester.notify_workers(Subject="Hi", MessageText="News", WorkerIds=["AANN"] * 101)
    assert [each["annotator_id"] for each in turk.books()["messages"]] == ["AANN"]


def test_a_saved_stand_in_goes_on_where_it_stopped(tmp_path):
    path = tmp_path / "turk.json"
    with MTurkStandIn("5", path=path) as turk:
        turk.advance(days=2)
        hit_id = make_hit(turk.client(), UniqueRequestToken="t", AutoApprovalDelayInSeconds=600)
        hand_in(turk, hit_id)
        before = turk.books()
    with MTurkStandIn(path=path) as turk:
        assert turk.books() == before
        with refused("HitAlreadyExists"):
            make_hit(turk.client(), UniqueRequestToken="t")
        turk.advance(minutes=10)
        assert turk.books()["totals"]["funds"] == Decimal("4.70")


@pytest.mark.parametrize("content", ["", "[]", '{"hits": 1}'])
def test_another_file_is_refused_and_left_alone(tmp_path, content):
    path = tmp_path / "notes.json"
    path.write_text(content)
    with pytest.raises(ValueError, match="not a saved MTurk stand-in"):
        MTurkStandIn(path=path)
    assert path.read_text() == content
