"""Calls to Prolific's API. Nothing here retries: one of the calls pays again when repeated."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import timedelta
from decimal import ROUND_HALF_UP, Decimal
from functools import cache
from itertools import count
from typing import Any, NamedTuple

import httpx
from django.conf import settings

from annotation_platform.crowd.models import Batch
from annotation_platform.marketplaces.errors import Declined, NoReply, TryLater

Json = dict[str, Any]
_PAGE_SIZE = 200
_PROLIFIC_ID = re.compile(r"\b[0-9a-f]{24}\b")


class NotFound(Declined):
    pass


class Balance(NamedTuple):
    available: Decimal
    currency: str


def to_cents(amount: Decimal) -> int:
    return int(amount * 100)


def from_cents(cents: float) -> Decimal:
    return Decimal(str(cents)).quantize(Decimal(1), ROUND_HALF_UP).scaleb(-2)


@dataclass(frozen=True)
class Client:
    url: str
    site_url: str
    """Where participants are."""
    token: str = field(repr=False)
    project: str
    bonus_delay: timedelta
    """How long a bonus may take to show in their books."""

    def get(self, path: str, **query: str | int) -> Json:
        return self._read(self.send("GET", path, params=query))

    def post(self, path: str, **body: object) -> Json:
        return self._read(self.send("POST", path, json=body))

    def patch(self, path: str, **body: object) -> Json:
        return self._read(self.send("PATCH", path, json=body))

    def pages(self, path: str, **query: str) -> Iterator[Json]:
        """Every row, once. A short page is not the end: Prolific may cap their size."""
        seen: set[str] = set()
        for number in count(1):
            try:
                page = self.get(path, page=number, page_size=_PAGE_SIZE, **query)
            except NotFound:
                if number == 1:
                    raise
                return
            rows = {row["id"]: row for row in page["results"] if row["id"] not in seen}
            seen.update(rows)
            yield from rows.values()
            if not rows or len(seen) == page.get("meta", {}).get("count"):
                return

    def balance(self) -> Balance:
        workspace = self.get(f"projects/{self.project}/")["workspace"]
        funds = self.get(f"workspaces/{workspace}/balance/")
        return Balance(from_cents(funds["available_balance"]), funds["currency_code"])

    def require_funds(self, amount: Decimal) -> None:
        """Ask first: Prolific's refusal for lack of funds looks like any that is final."""
        if (funds := self.balance()).available < amount:
            raise TryLater(f"The Prolific workspace has only {funds.available} {funds.currency}.")

    def fee(self, amount: Decimal) -> Decimal:
        """With VAT, at this account's rates."""
        cost = self.post(
            "study-cost-calculator/", reward=to_cents(amount), total_available_places=1
        )
        return from_cents(cost["total_cost"]) - amount

    def send(self, method: str, path: str, **content: Any) -> httpx.Response:
        if not (self.url and self.token and self.project):
            raise TryLater("The operator has not set up Prolific for this mode.")
        http = _http(through_proxies=self.url.startswith("https:"))
        headers = {"Authorization": f"Token {self.token}"}
        # The library's own errors can quote a header, so they are not passed on.
        try:
            response = http.request(method, f"{self.url}/api/v1/{path}", headers=headers, **content)
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout):
            raise TryLater("Prolific cannot be reached.") from None
        except (httpx.LocalProtocolError, httpx.UnsupportedProtocol, UnicodeEncodeError):
            raise TryLater("The operator's Prolific token or address is malformed.") from None
        except httpx.HTTPError:
            raise NoReply("Prolific did not reply.") from None
        self._check(response)
        return response

    def _check(self, response: httpx.Response) -> None:
        status = response.status_code
        if status == httpx.codes.TOO_MANY_REQUESTS:
            raise TryLater("Prolific asks us to slow down.")
        if status in (httpx.codes.UNAUTHORIZED, httpx.codes.FORBIDDEN):
            raise TryLater("Prolific does not accept the operator's token for this.")
        if response.is_client_error:
            kind = NotFound if status == httpx.codes.NOT_FOUND else Declined
            raise kind(f"Prolific declined: {self._detail(response)}")
        if not response.is_success:
            raise NoReply(f"Prolific failed with status {status}.")

    def _detail(self, response: httpx.Response) -> str:
        """Without the token or people's ids, since it is stored and shown."""
        try:
            body = response.json()
            detail = str(body.get("error", body)["detail"])
        except (ValueError, LookupError, TypeError, AttributeError):
            return f"status {response.status_code}."
        return _PROLIFIC_ID.sub("…", detail.replace(self.token, "…"))[:500]

    @staticmethod
    def _read(response: httpx.Response) -> Json:
        try:
            return dict(response.json())
        except (ValueError, TypeError):
            raise NoReply("Prolific's reply could not be read.") from None


def client_for(batch: Batch) -> Client:
    if batch.is_live:
        return Client(
            url=settings.PROLIFIC_URL,
            site_url="https://app.prolific.com",
            token=settings.PROLIFIC_TOKEN,
            project=settings.PROLIFIC_PROJECT,
            bonus_delay=timedelta(minutes=30),
        )
    url = settings.PROLIFIC_STAND_IN_URL
    return Client(url, url, "stand-in", "rehearsals", timedelta(0))


@cache
def _http(*, through_proxies: bool) -> httpx.Client:
    # A kept connection that has gone stale would look like a payment whose reply was lost.
    limits = httpx.Limits(max_keepalive_connections=0)
    return httpx.Client(timeout=30, limits=limits, trust_env=through_proxies)
