"""Timing this process's turns at the write lock, and how long another process waits for its own."""

import multiprocessing
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar

from django.db import connection

from annotation_platform.db.sqlite3.turns import Turns
from annotation_platform.projects.workers import announce

T = TypeVar("T")
_SECONDS_BETWEEN_WRITES = 0.05


class Longest(NamedTuple):
    seconds: float = 0
    cpu_seconds: float = 0
    others_wait: float = 0


class Holds(Turns):
    """Takes the place of the connection's own `Turns`."""

    def __init__(self, others_wait: Any) -> None:
        super().__init__()
        self.longest: dict[str, Longest] = {}
        self._others_wait, self._current, self._cpu_at_start = others_wait, Longest(), 0.0

    @contextmanager
    def of(self, name: str) -> Iterator[None]:
        self._current, self._others_wait.value = Longest(), 0
        started = time.monotonic()
        yield
        time.sleep(_SECONDS_BETWEEN_WRITES)  # for the other writer to finish the wait that it is in
        found = self._current._replace(others_wait=self._others_wait.value)
        self.longest[name] = Longest(*map(max, found, self.longest.get(name, Longest())))
        print(f"{name}: {time.monotonic() - started:.0f} s, {found.seconds:.2f} held", flush=True)

    def run_when_free(self, statement: Callable[[], T], *, writes: bool) -> T:
        self._cpu_at_start = time.thread_time()
        return super().run_when_free(statement, writes=writes)

    def end(self) -> None:
        if self._taken_at is not None:
            held = time.monotonic() - self._taken_at, time.thread_time() - self._cpu_at_start, 0
            self._current = Longest(*map(max, held, self._current))
        super().end()


@contextmanager
def watching() -> Iterator[Holds]:
    connection.close()
    context = multiprocessing.get_context("fork")
    others_wait = context.Value("d", 0.0, lock=False)
    other = context.Process(target=_keep_writing, args=[others_wait], daemon=True)
    other.start()
    connection.turns = Holds(others_wait)
    try:
        yield connection.turns
    finally:
        other.kill()
        other.join()


def _keep_writing(longest_wait: Any) -> None:
    while True:
        started = time.monotonic()
        announce(["the other writer"])
        longest_wait.value = max(longest_wait.value, time.monotonic() - started)
        time.sleep(_SECONDS_BETWEEN_WRITES)
