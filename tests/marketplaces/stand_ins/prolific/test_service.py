"""The stand-in is as unforgiving as the service, or tests against it would prove nothing."""

from decimal import Decimal

import httpx
import pytest

from annotation_platform.marketplaces.stand_ins.prolific import ProlificStandIn

STUDY = {
    "name": "Drugs",
    "description": "Mark them",
    "external_study_url": "http://127.0.0.1/?s={{%SESSION_ID%}}",
    "prolific_id_option": "url_parameters",
    "completion_codes": [{"code": "DONE", "code_type": "COMPLETED", "actions": []}],
    "total_available_places": 25,
    "estimated_completion_time": 3,
    "reward": 60,
}


@pytest.fixture
def prolific(tmp_path):
    with ProlificStandIn("100", path=tmp_path / "prolific.json") as stand_in:
        yield stand_in


@pytest.fixture
def http(prolific):
    headers = {"Authorization": "Token stand-in"}
    with httpx.Client(base_url=f"{prolific.url}/api/v1/", headers=headers, trust_env=False) as http:
        yield http


@pytest.fixture
def study(http):
    key = http.post("studies/", json=STUDY).json()["id"]
    http.post(f"studies/{key}/transition/", json={"action": "PUBLISH"}).raise_for_status()
    return key


@pytest.fixture
def submission(prolific, study):
    key = prolific.crowd.accept("ann", study)["id"]
    prolific.crowd.submit("ann", key, "DONE")
    return key


def test_a_call_needs_the_token_and_can_be_throttled(prolific, http):
    assert http.get("projects/x/", headers={"Authorization": "Token other"}).status_code == 401
    prolific.faults.calls_per_second = 0
    assert http.get("projects/x/").status_code == 429


def test_a_reward_is_whole_cents(http):
    assert http.post("studies/", json=STUDY | {"reward": 0.6}).status_code == 400


@pytest.mark.parametrize(
    "fields",
    [
        {"maximum_allowed_time": 11},
        {"maximum_allowed_time": 24 * 60},
        {"content_warnings": ["sensitive", "explicit"]},
        {"filter_set_id": "saved", "filters": [{"filter_id": "age"}]},
        {"filters": [{"filter_id": "participant_group_blocklist", "selected_values": ["none"]}]},
    ],
)
def test_a_study_outside_prolifics_rules_is_refused(http, fields):
    assert http.post("studies/", json=STUDY | fields).status_code == 400


def test_a_full_study_cannot_be_started_and_comes_back_paused_after_a_return(prolific, http):
    key = http.post("studies/", json=STUDY | {"total_available_places": 1}).json()["id"]
    prolific.researcher.move_study(key, "PUBLISH")
    place = prolific.crowd.accept("ann", key)["id"]
    prolific.crowd.submit("ann", place)
    assert http.post(f"studies/{key}/transition/", json={"action": "START"}).status_code == 400
    prolific.crowd.give_back("ann", place)
    assert http.get(f"studies/{key}/").json()["status"] == "PAUSED"


@pytest.mark.parametrize("action", ["screen_out", "approve_part"])
def test_a_part_payment_is_final(prolific, http, submission, action):
    getattr(prolific.researcher, action)(submission, "0.20")
    reply = http.post(f"submissions/{submission}/transition/", json={"action": "APPROVE"})
    assert (reply.status_code, prolific.books()["totals"]["rewards"]) == (400, Decimal("0.20"))


def test_the_calculator_does_not_know_the_workspaces_vat():
    with ProlificStandIn(vat_percent=20) as prolific:
        client = {"base_url": f"{prolific.url}/api/v1/", "trust_env": False}
        with httpx.Client(**client, headers={"Authorization": "Token stand-in"}) as http:
            replies = [
                http.post(path, json=STUDY) for path in ("study-cost-calculator/", "studies/")
            ]
    assert [reply.json()["total_cost"] for reply in replies] == [2000, 2100]


def test_places_only_grow_and_only_within_the_funds(http, study):
    replies = [
        http.patch(f"studies/{study}/", json={"total_available_places": places}).status_code
        for places in (24, 126, 125)
    ]
    assert replies == [400, 400, 200]


def test_submissions_come_twenty_to_a_page(prolific, http, study):
    for number in range(21):
        prolific.crowd.accept(f"person{number}", study)
    pages = [http.get("submissions/", params={"study": study, "page": n}) for n in (1, 2)]
    assert [len(page.json()["results"]) for page in pages] == [20, 1]


def test_a_rejection_needs_a_long_message(http, submission):
    def reject(length):
        body = {"action": "REJECT", "rejection_category": "OTHER", "message": "x" * length}
        return http.post(f"submissions/{submission}/transition/", json=body).status_code

    assert (reject(99), reject(100)) == (400, 200)


def test_repeating_an_approval_pays_once_and_a_bonus_twice(prolific, http, study, submission):
    body = {"study_id": study, "csv_bonuses": f"{submission},1.50"}
    bonus = http.post("submissions/bonus-payments/", json=body).json()["id"]
    for _ in range(2):
        http.post(f"submissions/{submission}/transition/", json={"action": "APPROVE"})
        http.post(f"bulk-bonus-payments/{bonus}/pay/")
    totals = prolific.books()["totals"]
    assert (totals["rewards"], totals["bonuses"]) == (Decimal("0.60"), Decimal("3.00"))


def test_it_goes_on_from_its_file(prolific, submission, tmp_path):
    prolific.save()
    with ProlificStandIn(path=tmp_path / "prolific.json") as again:
        assert again.books() == prolific.books()
