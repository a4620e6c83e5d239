"""Whatever comes back in place of a marketplace's reply gives a message, and changes nothing."""

import json
from decimal import Decimal

import pytest

from annotation_platform.crowd.approval.decisions import approve_assignment, reject_assignment
from annotation_platform.crowd.batches.lifecycle import move_batch
from annotation_platform.marketplaces.errors import NoReply, TryLater
from annotation_platform.marketplaces.orders import place_order
from annotation_platform.marketplaces.publishing import set_pay
from annotation_platform.marketplaces.registry import marketplace_of
from annotation_platform.marketplaces.stand_ins.server import Response, html_response
from tests.builders import make_batch, make_paid_batch, sync
from tests.marketplaces.crowds import AtMturk, AtProlific
from tests.marketplaces.mturk.steps import money
from tests.marketplaces.prolific.steps import Participant, publish

PAGE = "<html><body><h1>Blocked by the gateway</h1></body></html>"
PAGES = [html_response(PAGE, status) for status in (200, 302, 400, 403, 404, 429, 502)]
BODIES = [b"", b"{}", b"[]", b"null", b'{"cut', b"\xff\xfe", b'{"__type": 1, "error": 1}']
WRONG_TYPES = json.dumps(
    {"AvailableBalance": "much", "workspace": None, "HIT": 1, "results": [1], "NumResults": "0"}
).encode()
JUNK = [
    *PAGES,
    *(Response(status, body) for status in (200, 400) for body in [*BODIES, WRONG_TYPES]),
]
CALLS = {
    "mturk": {
        "balance": "GetAccountBalance",
        "list": "ListAssignmentsForHIT",
        "approve": "ApproveAssignment",
        "reject": "RejectAssignment",
        "bonus": "SendBonus",
    },
    "prolific": {
        "balance": "get_project",
        "list": "list_submissions",
        "approve": "transition_submission",
        "reject": "transition_submission",
        "bonus": "pay_bonus",
    },
}


@pytest.fixture(params=CALLS)
def name(request):
    return request.param


@pytest.fixture
def crowd(name, request):
    kind, stand_in = (AtMturk, "turk") if name == "mturk" else (AtProlific, "prolific")
    return kind(request.getfixturevalue(stand_in))


@pytest.fixture
def batch(project, name, crowd):
    """With one submitted assignment, which has not been pulled."""
    batch = make_paid_batch(project, pay={"marketplace": name, "mode": "rehearsal"})
    sync(batch)
    crowd.start(batch, "AANN")()
    return batch


@pytest.fixture
def reply_to(name, crowd):
    def script(call, reply):
        crowd.stand_in.faults.clear()
        crowd.stand_in.faults.script(CALLS[name][call], *[reply] * 20)

    return script


def test_no_reply_is_taken_for_a_result_or_a_final_no(batch, reply_to):
    marketplace = marketplace_of(batch)
    for reply in JUNK:
        reply_to("balance", reply)
        with pytest.raises((NoReply, TryLater)):
            marketplace.balance()
        reply_to("list", reply)
        with pytest.raises((NoReply, TryLater)):
            marketplace.pull(lambda share: None)


def test_the_quote_names_an_error_page(project, lead, name, reply_to, client):
    draft = make_batch(project, state="draft")
    set_pay(draft, lead, marketplace=name, mode="rehearsal", reward=Decimal("0.50"))
    client.force_login(lead)
    for status in (200, 403):
        reply_to("balance", html_response(PAGE, status))
        page = client.get(f"/projects/{project.pk}/batches/{draft.pk}/publish/").text
        assert f"could not be read (status {status})" in page


@pytest.mark.parametrize("status", [200, 400])
def test_an_error_page_neither_pays_nor_declines(batch, lead, reply_to, status):
    sync(batch)
    assignment = reject_assignment(batch.assignments.get(), lead, reason="Careless")
    reply_to("reject", html_response(PAGE, status))
    assert "could not be read" in sync(batch)
    assert batch.assignments.values_list("state", "receipt__state").get() == (
        "rejected",
        "submitted",
    )
    approve_assignment(assignment, lead)
    reply_to("approve", html_response(PAGE, status))
    assert ("could not be read" in sync(batch), money(batch)[1]) == (True, 0)
    reply_to("bonus", html_response(PAGE, status))
    place_order(assignment, lead, kind="bonus", key="once", text="Thanks", amount=Decimal(1))
    assert "could not be read" in sync(move_batch(batch, lead, "closed"))
    assert money(batch)[1] == batch.reward + batch.fee


def test_a_participant_is_not_sent_away_by_an_error_page(project, prolific):
    publish(project)
    ann = Participant(prolific, "ann")
    for reply in (*PAGES, Response(200, b"{}")):
        prolific.faults.script("get_submission", reply)
        assert "Try again" in ann.arrive().text
