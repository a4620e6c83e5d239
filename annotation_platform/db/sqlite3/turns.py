"""SQLite has one write lock and no queue for it: whoever asks at the right moment gets it.

So a job that writes in many short transactions would still shut everyone else out. Here, those who
wait ask often, and a connection that has held the lock for a while pauses before it takes it again.
"""

import math
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

ATTEMPT_MILLISECONDS = 50  # within these, SQLite itself asks at least every 17 ms
JOB_PATIENCE_SECONDS = 120.0
REQUEST_PATIENCE_SECONDS = 10.0
_PAUSE_PER_SECOND_HELD = 0.5
_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.04, 0.25
_STUCK_SECONDS = 1
_LOCK_IS_TAKEN = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_BUSY_RECOVERY)

_in_request = ContextVar("in_request", default=False)


@contextmanager
def serving_a_request() -> Iterator[None]:
    """Make writes in this block give up sooner than a job's, since a person awaits the reply."""
    token = _in_request.set(True)
    try:
        yield
    finally:
        _in_request.reset(token)


class Turns:
    """One connection's use of the write lock."""

    _last_refusal = -math.inf
    """When a write of this process last gave up, unless one has got through since."""

    def __init__(self) -> None:
        self._taken_at: float | None = None
        self._pause_until = 0.0

    def run_when_free(self, statement: Callable[[], T], *, writes: bool) -> T:
        """Retry a statement until the database is free. That is safe only outside a transaction."""
        if writes and (pause := self._pause_until - time.monotonic()) >= _SHORTEST_PAUSE:
            time.sleep(min(pause, _LONGEST_PAUSE))
            self._pause_until = 0.0
        deadline = time.monotonic() + self._patience()
        while True:
            asked_at = time.monotonic()
            try:
                result = statement()
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode not in _LOCK_IS_TAKEN:
                    raise
                if asked_at >= deadline:
                    Turns._last_refusal = time.monotonic()
                    raise
                time.sleep(0.001)  # SQLite does not wait for a connection that is reading
            else:
                if writes:
                    self._taken_at, Turns._last_refusal = asked_at, -math.inf
                return result

    def end(self) -> None:
        """Give up the turn. Call it when the transaction has ended."""
        if self._taken_at is not None:
            now, still_owed = time.monotonic(), max(0, self._pause_until - self._taken_at)
            self._pause_until = now + still_owed + (now - self._taken_at) * _PAUSE_PER_SECOND_HELD
            self._taken_at = None

    def _patience(self) -> float:
        if not _in_request.get():
            return JOB_PATIENCE_SECONDS
        # Requests that queued behind one that has just given up have done their waiting too.
        is_stuck = time.monotonic() - Turns._last_refusal < _STUCK_SECONDS
        return 0 if is_stuck else REQUEST_PATIENCE_SECONDS
