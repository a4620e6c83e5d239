"""The participant's side in a browser: out to the study's page, and back with a code."""

from functools import partial
from html import escape
from http.cookies import SimpleCookie
from urllib.parse import urlencode

from annotation_platform.marketplaces.stand_ins.pages import button, site_page
from annotation_platform.marketplaces.stand_ins.prolific.account import (
    UNDECIDED,
    OpenAccount,
    require,
)
from annotation_platform.marketplaces.stand_ins.prolific.crowd import Crowd
from annotation_platform.marketplaces.stand_ins.server import (
    Request,
    Response,
    redirect,
)

COOKIE = "prolific_stand_in"
page = partial(site_page, "Prolific")


def studies_path(annotator_id: str) -> str:
    return f"/studies?{urlencode({'participant': annotator_id})}"


class Pages:
    def __init__(self, open_account: OpenAccount, crowd: Crowd) -> None:
        self._open_account, self._crowd = open_account, crowd

    def studies(self, request: Request) -> Response:
        annotator_id = request.query.get("participant", "")
        keys = self._crowd.available(annotator_id)
        with self._open_account() as account:
            cards = "".join(
                f"<h2>{escape(account.studies[key].fields['name'])}</h2>"
                + button("Take part", "/accept", participant=annotator_id, study=key)
                for key in keys
            )
        return page("Studies", cards or "<p>None is open to you.</p>")

    def accept(self, request: Request) -> Response:
        annotator_id = request.query.get("participant", "")
        response = redirect(self._crowd.accept(annotator_id, request.query.get("study", ""))["url"])
        response.headers["Set-Cookie"] = f"{COOKIE}={annotator_id}; Path=/"  # stands for a login
        return response

    def complete(self, request: Request) -> Response:
        annotator_id = _signed_in(request)
        with self._open_account() as account:
            theirs = [r.id for r in account.submissions.values() if r.annotator_id == annotator_id]
        require(theirs, "You have no submission.")
        self._crowd.submit(annotator_id, theirs[-1], request.query.get("cc", "NOCODE"))
        return page("Submitted", f'<a href="{escape(studies_path(annotator_id))}">Studies</a>')

    def submissions(self, request: Request) -> Response:
        annotator_id = _signed_in(request)
        with self._open_account() as account:
            rows = "".join(
                f"<li>{row.status} {escape(row.feedback)}"
                + (button("Return", "/return", id=row.id) if row.status in UNDECIDED else "")
                for row in account.submissions.values()
                if row.annotator_id == annotator_id
            )
        return page("Your submissions", f"<ol>{rows}</ol>")

    def give_back(self, request: Request) -> Response:
        self._crowd.give_back(_signed_in(request), request.query.get("id", ""))
        return redirect("/submissions")


def _signed_in(request: Request) -> str:
    cookies = SimpleCookie(request.headers.get("Cookie", ""))
    require(COOKIE in cookies, "Take part in a study first.")
    return cookies[COOKIE].value
