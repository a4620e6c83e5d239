"""Making many calls at once: each is written down before it goes, and its result at once after."""

import threading
import time
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from queue import Empty, SimpleQueue
from typing import Protocol

from annotation_platform.spans.errors import InputError
from annotation_platform.spans.language_models.client import Client, Ending, Response
from annotation_platform.spans.language_models.prompt import Call
from annotation_platform.spans.language_models.replies import Reader, Result

TRIES = 3  # for a call that is lost, or over which the server fails
FAILURES_IN_A_ROW = 25
BUSY_IN_A_ROW = 7  # the waits between them add up to a minute
FIRST_WAIT_SECONDS = 1.0
_LONGEST_WAIT_SECONDS = 600
_TICK_SECONDS = 1.0


class Journal(Protocol):
    """Where a run is written down. Only the thread that called `make_calls` uses it."""

    def begin(self, calls: Sequence[Call]) -> int:
        """Write down the first of these that may go, and count them. Raise to end the run.

        It is also called with no calls, at least once a second.
        """

    def end(self, results: Sequence[tuple[Call, Result | None]], final: Sequence[Call]) -> None:
        """Store results. None stands for a call that the server neither billed nor judged.

        The calls in `final` will not be sent again.
        """


def make_calls(client: Client, reader: Reader, calls: Iterator[Call], journal: Journal) -> None:
    """However the run ends, it first waits for the calls under way, since those are paid for."""
    run = _Run(client, reader, calls, journal)
    try:
        while run.send_more():
            run.store_arrived()
            if run.stop:
                raise InputError(run.stop)
            run.wait()
    finally:
        run.is_ending = True  # the next run would not know how often a call was tried
        run.store_arrived()
        while run.under_way:
            run.wait()
            run.store_arrived()


class _Pace:
    """How many calls may be under way. A busy server halves that, and each reply wins one back."""

    def __init__(self, most: int) -> None:
        self._most = self._allowed = most
        self.not_before, self.busy_in_a_row = 0.0, 0

    def room(self, under_way: int) -> int:
        return max(self._allowed - under_way, 0) if time.monotonic() >= self.not_before else 0

    def note(self, response: Response) -> None:
        if response.ending != Ending.BUSY:
            self._allowed, self.busy_in_a_row = min(self._allowed + 1, self._most), 0
            return
        now, wait = time.monotonic(), response.wait_seconds
        if now - response.seconds >= self.not_before:  # calls that left together count once
            self._allowed, self.busy_in_a_row = max(self._allowed // 2, 1), self.busy_in_a_row + 1
        if wait is None:
            wait = FIRST_WAIT_SECONDS * 2 ** max(self.busy_in_a_row - 1, 0)
        self.not_before = max(self.not_before, now + min(wait, _LONGEST_WAIT_SECONDS))


class _Run:
    def __init__(
        self, client: Client, reader: Reader, calls: Iterator[Call], journal: Journal
    ) -> None:
        self._client, self._reader, self._calls, self._journal = client, reader, calls, journal
        self._pace = _Pace(client.server.calls_at_once)
        self._next: deque[Call] = deque()
        self._inbox: SimpleQueue[tuple[Call, Response]] = SimpleQueue()
        self._arrived: list[tuple[Call, Response]] = []
        self._tries: Counter[tuple[str, int]] = Counter()
        self._failures_in_a_row = 0
        self.under_way, self.stop, self.is_ending = 0, "", False

    def send_more(self) -> bool:
        """Fill the free places, and say whether anything is left to do."""
        room = 0 if self.stop else self._pace.room(self.under_way)
        self._next.extend(islice(self._calls, max(room + 1 - len(self._next), 0)))
        if not (self._next or self.under_way or self._arrived):
            return False
        for _ in range(self._journal.begin(list(islice(self._next, room)))):
            # As a daemon, so that a second Ctrl-C ends the program.
            threading.Thread(target=self._send, args=[self._next.popleft()], daemon=True).start()
            self.under_way += 1
        return True

    def wait(self) -> None:
        """Wait until a response comes, a pause is over, or a second has passed."""
        pause = self._pace.not_before - time.monotonic()
        if not self.under_way and pause <= 0:
            return
        timeout = min(pause, _TICK_SECONDS) if pause > 0 else _TICK_SECONDS
        with suppress(Empty):
            while True:
                self._receive(*self._inbox.get(timeout=timeout))
                timeout = 0

    def store_arrived(self) -> None:
        arrived, self._arrived = self._arrived, []
        results: list[tuple[Call, Result | None]] = []
        final = []
        for call, response in arrived:
            if response.ending in (Ending.BUSY, Ending.SHUT):
                results.append((call, None))
                self._next.append(call)
                continue
            results.append((call, result := self._reader.read(call, response)))
            self._count(result)
            if response.ending in (Ending.LOST, Ending.ERROR) and self._may_try_again(call):
                self._next.append(call)
            else:
                final.append(call)
        if results:
            self._journal.end(results, final)

    def _send(self, call: Call) -> None:
        response = Response(Ending.LOST, "the call ended in an unexpected error")
        try:
            response = self._client.send(call)
        finally:
            self._inbox.put((call, response))

    def _receive(self, call: Call, response: Response) -> None:
        self.under_way -= 1
        self._arrived.append((call, response))
        self._pace.note(response)
        if response.ending == Ending.SHUT or self._pace.busy_in_a_row >= BUSY_IN_A_ROW:
            host = self._client.server.host
            self.stop = self.stop or f"The server at {host} takes no calls: {response.content}"

    def _may_try_again(self, call: Call) -> bool:
        self._tries[call.key] += 1
        return self._tries[call.key] < TRIES and not self.is_ending

    def _count(self, result: Result) -> None:
        """A wrong setting fails every call, and must not do so for a whole corpus."""
        self._failures_in_a_row = self._failures_in_a_row + 1 if result.failure else 0
        if result.failure and self._failures_in_a_row >= FAILURES_IN_A_ROW:
            said = result.response.content if result.response.ending != Ending.REPLIED else ""
            cause = f"{result.failure.explanation} {said}".strip()
            self.stop = f"It stopped after {FAILURES_IN_A_ROW} failures in a row. The last: {cause}"
