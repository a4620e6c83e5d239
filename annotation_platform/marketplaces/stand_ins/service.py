"""What both stand-ins do alike: keep one account under a lock, and take calls from outside."""

import json
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Generic, Protocol, Self, TypeVar

from annotation_platform.marketplaces.stand_ins.faults import Faults
from annotation_platform.marketplaces.stand_ins.server import (
    Handler,
    Request,
    Response,
    json_response,
)

Routes = dict[tuple[str, str], Handler]
"""By method and path."""


class RefusedCall(Exception):
    """The service would not do this."""

    def as_json(self) -> dict[str, str]:
        return {"error": str(self)}


class _Account(Protocol):
    clock_offset: float

    def save(self, path: Path) -> None: ...


A = TypeVar("A", bound=_Account)


class StandIn(ABC, Generic[A]):
    url: str

    def __init__(self, account: A, catch_up: Callable[[A], None], path: Path | None) -> None:
        self._account, self._catch_up, self._path = account, catch_up, path
        self._lock, self._used_since_save = threading.Lock(), False
        self.faults = Faults()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @abstractmethod
    def close(self) -> None:
        """Stop serving, and save."""

    def save(self) -> None:
        with self._lock:
            if self._path and self._used_since_save:
                self._account.save(self._path)
                self._used_since_save = False

    def advance(self, **duration: float) -> None:
        """Put the clock forward by `timedelta(**duration)`. It keeps running from there."""
        seconds = timedelta(**duration).total_seconds()
        if seconds < 0:
            raise ValueError("The clock goes only forward.")
        with self._open_account() as account:
            account.clock_offset += seconds

    @contextmanager
    def _open_account(self) -> Iterator[A]:
        with self._lock:
            self._used_since_save = True
            self._catch_up(self._account)
            yield self._account


def routes_to(*methods: Callable[..., object]) -> Routes:
    """Other processes POST a method's arguments, as a JSON object, to /stand-in/NAME."""
    return {
        ("POST", f"/stand-in/{method.__name__}"): partial(_call_with_json, method)
        for method in methods
    }


def _call_with_json(method: Callable[..., object], request: Request) -> Response:
    # A form on some other site cannot send this type.
    if request.headers.get_content_type() != "application/json":
        return json_response({"error": "Send application/json."}, 415)
    try:
        return json_response(method(**json.loads(request.body)))
    except RefusedCall as refusal:
        return json_response(refusal.as_json(), 409)
    except (ValueError, TypeError, AttributeError, ArithmeticError) as error:
        return json_response({"error": f"Bad arguments: {error}"}, 400)
