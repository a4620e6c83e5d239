"""The web server's threads on SQLite, where writes queue for one lock and reads need none."""

from typing import Any

from waitress.task import ThreadedTaskDispatcher


class ReadersAndWriters:
    """Takes the place of Waitress's one pool, all of whose threads waiting writes could fill."""

    def __init__(self, threads_each: int) -> None:
        self._readers, self._writers = ThreadedTaskDispatcher(), ThreadedTaskDispatcher()
        for pool in self._readers, self._writers:
            pool.set_thread_count(threads_each)

    def add_task(self, channel: Any) -> None:
        method = getattr(channel.requests[0], "command", "GET")  # a malformed request has none
        (self._readers if method in ("GET", "HEAD") else self._writers).add_task(channel)

    def shutdown(self) -> None:
        for pool in self._readers, self._writers:
            pool.shutdown()
