"""The annotator's side in a browser. A question is framed from another origin, as on MTurk."""

from functools import partial
from html import escape
from http.cookies import SimpleCookie
from urllib.parse import parse_qs, urlencode, urlsplit

from annotation_platform.marketplaces.stand_ins.mturk.account import Hit, find, require
from annotation_platform.marketplaces.stand_ins.mturk.crowd import (
    Crowd,
    OpenAccount,
    may_preview,
    obstacle,
)
from annotation_platform.marketplaces.stand_ins.mturk.documents import read_question
from annotation_platform.marketplaces.stand_ins.pages import button, site_page
from annotation_platform.marketplaces.stand_ins.server import (
    Request,
    Response,
    html_response,
    redirect,
)

PREVIEW = "ASSIGNMENT_ID_NOT_AVAILABLE"
page = partial(site_page, "MTurk")


def hit_path(annotator_id: str, hit_id: str) -> str:
    return f"/work?{urlencode({'workerId': annotator_id, 'hitId': hit_id})}"


def _parameter(request: Request, name: str) -> str:
    require(name in request.query, f"The address has no {name}.")
    return request.query[name]


class Pages:
    def __init__(self, open_account: OpenAccount, crowd: Crowd, frame_origin: str) -> None:
        self._open_account, self._crowd, self._frame_origin = open_account, crowd, frame_origin

    def work(self, request: Request) -> Response:
        """One HIT, in preview or accepted; without `hitId`, all that may be accepted."""
        annotator_id = _parameter(request, "workerId")
        if "hitId" not in request.query:
            return self._list(annotator_id)
        with self._open_account() as account:
            hit = find(account.hits, "HIT", _parameter(request, "hitId"))
            title = account.hit_types[hit.type_id]["Title"]
            held = {a.annotator_id: a for a in account.assignments_of(hit) if not a.submitted_at}
            assignment = held.get(annotator_id)
            allowed = assignment or may_preview(account, annotator_id, hit)
            require(allowed, "You do not meet this HIT's requirements.")
            reason = obstacle(account, annotator_id, hit)
        who = {"workerId": annotator_id, "hitId": hit.id}
        if assignment is None:
            action = f"<p>{escape(reason)}</p>" if reason else button("Accept", "/accept", **who)
            return page(title, action + self._frame(hit, assignmentId=PREVIEW, hitId=hit.id))
        who["assignmentId"] = assignment.id
        frame = self._frame(hit, **who, turkSubmitTo=f"http://{request.headers['Host']}")
        response = page(title, button("Return", "/return", **who) + frame)
        # Stands for being signed in: the assignment's id alone may have passed to someone else.
        response.headers["Set-Cookie"] = f"{assignment.id}={annotator_id}; Path=/mturk"
        return response

    def accept(self, request: Request) -> Response:
        self._crowd.accept(_parameter(request, "workerId"), _parameter(request, "hitId"))
        return redirect(hit_path(_parameter(request, "workerId"), _parameter(request, "hitId")))

    def give_back(self, request: Request) -> Response:
        self._crowd.give_back(_parameter(request, "workerId"), _parameter(request, "assignmentId"))
        return redirect(f"/work?{urlencode({'workerId': _parameter(request, 'workerId')})}")

    def external_submit(self, request: Request) -> Response:
        form = parse_qs(request.body.decode(errors="replace"), keep_blank_values=True)
        fields = request.query | {name: "|".join(values) for name, values in form.items()}
        assignment_id = fields.pop("assignmentId", "")
        require(assignment_id, "The form has no assignmentId.")
        require(fields, "The form needs a field besides assignmentId.")
        signed_in = SimpleCookie(request.headers.get("Cookie", "")).get(assignment_id)
        with self._open_account() as account:
            holder = find(account.assignments, "Assignment", assignment_id).annotator_id
        self._crowd.submit(signed_in.value if signed_in else holder, assignment_id, fields)
        return page("Submitted")

    def _list(self, annotator_id: str) -> Response:
        hit_ids = self._crowd.available(annotator_id)
        with self._open_account() as account:
            titles = {key: account.hit_types[account.hits[key].type_id]["Title"] for key in hit_ids}
        links = "".join(
            f'<li><a href="{escape(hit_path(annotator_id, hit_id))}">{escape(title)}</a></li>'
            for hit_id, title in titles.items()
        )
        return page("Open HITs", f"<ol>{links}</ol>" if links else "<p>None is open to you.</p>")

    def _frame(self, hit: Hit, **parameters: str) -> str:
        question = read_question(hit.question)
        url = urlsplit(question.content if question.external else f"{self._frame_origin}/{hit.id}")
        query = "&".join(filter(None, [url.query, urlencode(parameters)]))
        height = f"{question.frame_height}px" if question.frame_height else "80vh"
        return (
            f'<iframe id="question" name="question" title="Question" style="height:{height}" '
            f'src="{escape(url._replace(query=query).geturl())}"></iframe>'
        )


def framed_question(open_account: OpenAccount, request: Request) -> Response:
    """All that the second origin serves: the page inside an HTMLQuestion."""
    with open_account() as account:
        hit = account.hits.get(request.path.removeprefix("/"))
    if hit is None or (question := read_question(hit.question)).external:
        return page("No such question", status=404)
    return html_response(question.content)
