"""The running stand-in: a loopback server around one account."""

import json
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Self

from annotation_platform.marketplaces.stand_ins.faults import Faults
from annotation_platform.marketplaces.stand_ins.prolific import money, pages
from annotation_platform.marketplaces.stand_ins.prolific.account import (
    Account,
    Json,
    Refused,
    cents,
)
from annotation_platform.marketplaces.stand_ins.prolific.api import PREFIX, Api
from annotation_platform.marketplaces.stand_ins.prolific.crowd import Crowd
from annotation_platform.marketplaces.stand_ins.server import (
    Handler,
    LoopbackServer,
    Request,
    Response,
    json_response,
)


class ProlificStandIn:
    """Serves from the moment it is made until `close`.

    With `path`, it goes on from that file if there is one, and writes it on `save` and `close`.
    `api.largest_page` shortens pages. A bonus is paid `bonus_delay` seconds after the call.

    Other processes POST a method's arguments, as a JSON object, to /stand-in/NAME: `available`,
    `accept`, `give_back`, `submit`, `advance`, `set_funds` or `books` (GET works for that too).
    The reply is the result, or status 409 with {"error"}.
    """

    def __init__(
        self,
        funds: str | Decimal = "10000",
        *,
        currency: str = "USD",
        vat_percent: int = 0,
        bonus_delay: float = 0,
        path: Path | None = None,
        port: int = 0,
    ) -> None:
        self._path = path
        fresh = Account(cents(funds), currency, vat_percent, bonus_delay)
        self._account = Account.load(path) if path and path.exists() else fresh
        self._lock, self._used_since_save = threading.Lock(), False
        self.faults = Faults()
        self.api = Api(self._open_account, self.faults)
        self.crowd = crowd = Crowd(self._open_account)
        site = pages.Pages(self._open_account, crowd)
        self._routes: dict[tuple[str, str], Handler] = {
            ("GET", "/studies"): site.studies,
            ("POST", "/accept"): site.accept,
            ("POST", "/return"): site.give_back,
            ("GET", "/submissions"): site.submissions,
            ("GET", "/submissions/complete"): site.complete,
            ("GET", "/stand-in/books"): lambda _request: json_response(self.books()),
        }
        methods: list[Callable[..., object]] = [
            *(crowd.available, crowd.accept, crowd.give_back, crowd.submit),
            *(self.advance, self.set_funds, self.books),
        ]
        for method in methods:
            self._routes["POST", f"/stand-in/{method.__name__}"] = partial(_call_with_json, method)
        self._server = LoopbackServer(self._handle, port)
        self.url = self._server.url

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.faults.clear()
        self._server.close()
        self.save()

    def save(self) -> None:
        with self._lock:
            if self._path and self._used_since_save:
                self._account.save(self._path)
                self._used_since_save = False

    def page_url(self, annotator_id: str) -> str:
        return self.url + pages.studies_path(annotator_id)

    def advance(self, **duration: float) -> None:
        """Put the clock forward by `timedelta(**duration)`. It keeps running from there."""
        seconds = timedelta(**duration).total_seconds()
        if seconds < 0:
            raise ValueError("The clock goes only forward.")
        with self._open_account() as account:
            account.clock_offset += seconds

    def set_funds(self, funds: str | Decimal) -> None:
        """Set all the money in the account, including what studies hold."""
        with self._open_account() as account:
            account.funds = cents(funds)

    def books(self) -> Json:
        """`studies`, `payments`, `bonuses`, `messages` and `totals`: see `money.books`."""
        with self._open_account() as account:
            return money.books(account)

    @contextmanager
    def _open_account(self) -> Iterator[Account]:
        with self._lock:
            self._used_since_save = True
            money.catch_up(self._account)
            yield self._account

    def _handle(self, request: Request) -> Response:
        if request.path.startswith(PREFIX):
            return self.api.handle(request)
        handler = self._routes.get((request.method, request.path))
        if handler is None:
            return pages.page("No such page", status=404)
        try:
            return handler(request)
        except Refused as refusal:
            return pages.page(str(refusal), status=409)


def _call_with_json(method: Callable[..., object], request: Request) -> Response:
    # A form on some other site cannot send this type.
    if request.headers.get_content_type() != "application/json":
        return json_response({"error": "Send application/json."}, 415)
    try:
        return json_response(method(**json.loads(request.body)))
    except Refused as refusal:
        return json_response({"error": str(refusal)}, 409)
    except (ValueError, TypeError, AttributeError, ArithmeticError) as error:
        return json_response({"error": f"Bad arguments: {error}"}, 400)
