"""The running stand-in: two loopback servers around one account."""

import json
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

from annotation_platform.marketplaces.stand_ins.faults import Faults
from annotation_platform.marketplaces.stand_ins.mturk import money, pages
from annotation_platform.marketplaces.stand_ins.mturk.account import Account, Json, Refused, cents
from annotation_platform.marketplaces.stand_ins.mturk.api import Api
from annotation_platform.marketplaces.stand_ins.mturk.crowd import Crowd
from annotation_platform.marketplaces.stand_ins.mturk.paging import Paging
from annotation_platform.marketplaces.stand_ins.server import (
    Handler,
    LoopbackServer,
    Request,
    Response,
    json_response,
)

if TYPE_CHECKING:
    import boto3
    from mypy_boto3_mturk import MTurkClient


class MTurkStandIn:
    """Serves from the moment it is made until `close`.

    With `path`, it goes on from that file if there is one, and writes it on `save` and `close`.
    `live` chooses which of the two ids for Masters exists; money is never real.

    Other processes POST a method's arguments, as a JSON object, to /stand-in/NAME: `add`,
    `available`, `accept`, `give_back`, `submit`, `advance`, `set_funds` or `books` (GET works for
    that too). The reply is the result, or status 409 with {"error", "code"}.
    """

    def __init__(
        self,
        funds: str | Decimal = "10000",
        *,
        live: bool = False,
        path: Path | None = None,
        port: int = 0,
    ) -> None:
        self._path = path
        self._account = (
            Account.load(path) if path and path.exists() else Account(cents(funds), live)
        )
        self._lock, self._used_since_save = threading.Lock(), False
        self.faults = Faults()
        self.paging = Paging()
        self.crowd = Crowd(self._open_account)
        self._frames = LoopbackServer(partial(pages.framed_question, self._open_account))
        site = pages.Pages(self._open_account, self.crowd, self._frames.url)
        self._routes: dict[tuple[str, str], Handler] = {
            ("POST", "/"): Api(self._open_account, self.faults, self.paging).handle,
            ("GET", "/work"): site.work,
            ("POST", "/accept"): site.accept,
            ("POST", "/return"): site.give_back,
            ("POST", "/mturk/externalSubmit"): site.external_submit,
            ("GET", "/stand-in/books"): lambda _request: json_response(self.books()),
        }
        crowd = self.crowd
        methods: list[Callable[..., object]] = [
            *(crowd.add, crowd.available, crowd.accept, crowd.give_back, crowd.submit),
            *(self.advance, self.set_funds, self.books),
        ]
        for method in methods:
            self._routes["POST", f"/stand-in/{method.__name__}"] = partial(_call_with_json, method)
        try:
            self._server = LoopbackServer(self._handle, port)
        except OSError:
            self._frames.close()
            raise
        self.url = self._server.url

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.faults.clear()
        self._server.close()
        self._frames.close()
        self.save()

    def save(self) -> None:
        with self._lock:
            if self._path and self._used_since_save:
                self._account.save(self._path)
                self._used_since_save = False

    def client(self) -> "MTurkClient":
        """A boto3 client with dummy keys. It never retries, so every fault shows."""
        from botocore.config import Config

        # Any other defaults mode may ask the instance metadata service where it runs.
        options: Json = {"retries": {"total_max_attempts": 1}, "defaults_mode": "legacy"}
        config = Config(proxies={}, **options)
        return _session().client("mturk", endpoint_url=self.url, config=config)

    def page_url(self, annotator_id: str, hit_id: str) -> str:
        return self.url + pages.hit_path(annotator_id, hit_id)

    def now(self) -> datetime:
        return datetime.fromtimestamp(self._account.now(), UTC)

    def advance(self, **duration: float) -> None:
        """Put the clock forward by `timedelta(**duration)`. It keeps running from there."""
        seconds = timedelta(**duration).total_seconds()
        if seconds < 0:
            raise ValueError("The clock goes only forward.")
        with self._open_account() as account:
            account.clock_offset += seconds

    def set_funds(self, funds: str | Decimal) -> None:
        """Set all the money in the account, including what open HITs hold."""
        with self._open_account() as account:
            account.funds = cents(funds)

    def books(self) -> Json:
        """`hits`, `payments`, `bonuses`, `messages` and `totals`: see `money.books`."""
        with self._open_account() as account:
            return money.books(account)

    @contextmanager
    def _open_account(self) -> Iterator[Account]:
        with self._lock:
            self._used_since_save = True
            money.catch_up(self._account)
            yield self._account

    def _handle(self, request: Request) -> Response:
        handler = self._routes.get((request.method, request.path))
        if handler is None:
            return pages.page("No such page", status=404)
        try:
            return handler(request)
        except Refused as refusal:
            return pages.page(str(refusal), status=409)


@cache
def _session() -> "boto3.Session":
    import boto3  # slow to load, and a rehearsal has no need of it here

    return boto3.Session("stand-in", "stand-in", region_name="us-east-1")


def _call_with_json(method: Callable[..., object], request: Request) -> Response:
    # A form on some other site cannot send this type.
    if request.headers.get_content_type() != "application/json":
        return json_response({"error": "Send application/json."}, 415)
    try:
        return json_response(method(**json.loads(request.body)))
    except Refused as refusal:
        return json_response({"error": str(refusal), "code": refusal.code}, 409)
    except (ValueError, TypeError, AttributeError, ArithmeticError) as error:
        return json_response({"error": f"Bad arguments: {error}"}, 400)
