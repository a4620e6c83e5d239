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
        (self._readers if _only_reads(channel.requests[0]) else self._writers).add_task(channel)

    def shutdown(self) -> None:
        for pool in self._readers, self._writers:
            pool.shutdown()


def _only_reads(request: Any) -> bool:
    if request.error:  # Waitress answers a malformed request by itself
        return True
    # Prolific sends a participant with a GET, which claims a HIT.
    return request.command in ("GET", "HEAD") and not request.path.startswith("/prolific/")
