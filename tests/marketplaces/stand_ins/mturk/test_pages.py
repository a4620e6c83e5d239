from urllib.parse import parse_qsl, urlsplit

import httpx
import pytest

from annotation_platform.marketplaces.stand_ins.server import LoopbackServer, html_response
from tests.marketplaces.stand_ins.mturk_builders import external_question, html_question, make_hit

FORM = """<form method="post"><input type="hidden" name="assignmentId">
<input name="spans"><button>Send</button></form>
<script>
const given = new URLSearchParams(location.search), form = document.forms[0];
form.assignmentId.value = given.get("assignmentId");
form.action = given.get("turkSubmitTo") + "/mturk/externalSubmit";
</script>"""


@pytest.fixture
def http(turk):
    with httpx.Client(base_url=turk.url, trust_env=False) as client:
        yield client


@pytest.fixture(params=["html", "external"])
def question(request):
    server = LoopbackServer(lambda _: html_response(FORM))
    yield html_question(FORM) if request.param == "html" else external_question(server.url)
    server.close()


def test_preview_accept_and_submit_in_a_frame(turk, requester, browser, question):
    hit_id = make_hit(requester, Question=question, Title="<b>Drugs</b>")
    page = browser.new_page()
    page.goto(turk.page_url("AANN", hit_id))
    assert page.inner_text("h1") == "<b>Drugs</b>"
    assert "assignmentId=ASSIGNMENT_ID_NOT_AVAILABLE" in page.frame("question").url
    with page.expect_navigation():
        page.get_by_role("button", name="Accept").click()
    frame = page.frame("question")
    address = urlsplit(frame.url)
    assert address.netloc != urlsplit(turk.url).netloc
    frame.fill("[name=spans]", "é & 💊")
    frame.click("button")
    frame.get_by_text("Submitted").wait_for()
    [assignment] = requester.list_assignments_for_hit(HITId=hit_id)["Assignments"]
    assert "<FreeText>&#233; &amp; &#128138;</FreeText>" in assignment["Answer"]
    assert dict(parse_qsl(address.query)) == {
        "assignmentId": assignment["AssignmentId"],
        "hitId": hit_id,
        "workerId": "AANN",
        "turkSubmitTo": turk.url,
    }
    page.close()


def test_a_stale_page_cannot_submit_for_the_next_person(turk, requester, http):
    hit_id = make_hit(requester)
    assignment_id = turk.crowd.accept("AANN", hit_id)
    http.get(turk.page_url("AANN", hit_id))
    http.post("/return", params={"workerId": "AANN", "assignmentId": assignment_id})
    turk.crowd.accept("ABOB", hit_id)
    reply = http.post("/mturk/externalSubmit", data={"assignmentId": assignment_id, "spans": "[]"})
    assert (reply.status_code, "not working on" in reply.text) == (409, True)


def test_another_process_can_be_the_crowd(requester, http):
    def call(name, **arguments):
        return http.post(f"/stand-in/{name}", json=arguments)

    make_hit(requester)
    [hit_id] = call("available", annotator_id="AANN").json()
    assignment_id = call("accept", annotator_id="AANN", hit_id=hit_id).json()
    assert call("accept", annotator_id="ABOB", hit_id=hit_id).status_code == 409
    assert call("accept", nobody=1).status_code == 400
    call("submit", annotator_id="AANN", assignment_id=assignment_id, raw="<\x00")
    assert requester.get_assignment(AssignmentId=assignment_id)["Assignment"]["Answer"] == "<\x00"
    call("advance", days=30)
    assert http.get("/stand-in/books").json()["totals"]["spent"] == "0.30"


def test_requests_that_no_caller_of_ours_would_send_are_refused(http):
    target = {"X-Amz-Target": "MTurkRequesterServiceV20170117.ListHITs"}
    assert http.post("/", json={}, headers=target).json()["__type"] == "InvalidSignatureException"
    assert http.get("/stand-in/books", headers={"Host": "other.invalid"}).status_code == 403
    assert http.post("/stand-in/advance", content='{"days": 1}').status_code == 415
