"""Prolific's REST API: routes, the token, paging and errors."""

import json
import re
from collections.abc import Callable
from functools import partial

from annotation_platform.marketplaces.stand_ins.faults import Faults
from annotation_platform.marketplaces.stand_ins.prolific import groups, money, studies, submissions
from annotation_platform.marketplaces.stand_ins.prolific.account import (
    Account,
    Json,
    OpenAccount,
    Refused,
    require,
)
from annotation_platform.marketplaces.stand_ins.server import Request, Response, json_response

PREFIX = "/api/v1/"
TOKEN = "stand-in"
Operation = Callable[[Account, Json], object]
ROUTES: list[tuple[str, str, Operation, int]] = [
    ("GET", "projects/{id}/", money.get_project, 200),
    ("GET", "workspaces/{id}/balance/", money.get_balance, 200),
    ("POST", "study-cost-calculator/", money.calculate_cost, 200),
    ("GET", "projects/{id}/studies/", studies.list_studies, 200),
    ("POST", "studies/", studies.create_study, 201),
    ("GET", "studies/{id}/", studies.get_study, 200),
    ("PATCH", "studies/{id}/", studies.update_study, 200),
    ("DELETE", "studies/{id}/", studies.delete_study, 200),
    ("POST", "studies/{id}/transition/", studies.transition_study, 200),
    ("GET", "studies/{id}/cost/", money.get_study_cost, 200),
    ("GET", "submissions/", submissions.list_submissions, 200),
    ("GET", "submissions/{id}/", submissions.get_submission, 200),
    ("POST", "submissions/{id}/transition/", submissions.transition_submission, 200),
    ("POST", "submissions/{id}/request-return/", submissions.request_return, 200),
    ("POST", "submissions/bonus-payments/", money.set_up_bonus, 201),
    ("POST", "bulk-bonus-payments/{id}/pay/", money.pay_bonus, 202),
    ("GET", "participant-groups/", groups.list_groups, 200),
    ("POST", "participant-groups/", groups.create_group, 201),
    ("PATCH", "participant-groups/{id}/", groups.update_group, 200),
    ("GET", "filter-sets/{id}/", groups.get_filter_set, 200),
    ("GET", "messages/", submissions.list_messages, 200),
    ("POST", "messages/", submissions.send_message, 204),
]
"""Faults know a call by its function's name."""


class Api:
    def __init__(self, open_account: OpenAccount, faults: Faults) -> None:
        self._open_account, self._faults = open_account, faults
        self.largest_page = 100
        self.token = TOKEN

    def handle(self, request: Request) -> Response:
        if request.headers.get("Authorization") != f"Token {self.token}":
            return _error("The token is not valid.", 401)
        for method, path, operation, status in ROUTES:
            found = re.fullmatch(PREFIX + path.format(id=r"(?P<id>[\w-]+)"), request.path)
            if found and method == request.method:
                return self._faults.run(
                    operation.__name__,
                    partial(self._call, operation, status, request, found.groupdict()),
                    throttled=_error("Too many requests.", 429),
                    failed=_error("The server failed.", 500),
                )
        return _error("There is no such route.", 404)

    def _call(self, operation: Operation, status: int, request: Request, ids: Json) -> Response:
        try:
            arguments = request.query | json.loads(request.body or "{}") | ids
            with self._open_account() as account:
                result = operation(account, arguments)
                if isinstance(result, list):
                    result = self._page(result, request.query)
                return Response(status) if result is None else json_response(result, status)
        except Refused as refusal:
            return _error(str(refusal), refusal.status)
        except KeyError as missing:
            return _error(f"{missing} is required.", 400)
        except (ValueError, TypeError, AttributeError, ArithmeticError) as error:
            return _error(f"The request is malformed: {error}", 400)

    def _page(self, rows: list[Json], query: dict[str, str]) -> Json:
        size = min(int(query.get("page_size", 20)), self.largest_page)
        start = (int(query.get("page", 1)) - 1) * size
        require(0 <= start < max(len(rows), 1), "There is no such page.", 404)
        return {"results": rows[start : start + size], "meta": {"count": len(rows)}}


def _error(detail: str, status: int) -> Response:
    error = {"status": status, "error_code": status, "title": "Error", "detail": detail}
    return json_response({"error": error}, status)
