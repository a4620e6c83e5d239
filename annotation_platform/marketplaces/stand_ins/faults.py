"""What goes wrong between a caller and a service, by script or by seeded chance."""

import random
import threading
import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Collection, Mapping
from enum import StrEnum

from annotation_platform.marketplaces.stand_ins.server import HangUp, Response


class Fault(StrEnum):
    THROTTLE = "throttle"  # refused; no effect
    FAIL = "fail"  # a server error; no effect
    LOSE_REPLY = "lose_reply"  # takes effect, then the connection closes
    SLOW_REPLY = "slow_reply"  # takes effect, then stalls
    SLOW_REQUEST = "slow_request"  # stalls, then takes effect, even if the caller has gone


class Faults:
    """Decides each call's fate. `calls` counts by operation; `injected` lists what was done."""

    def __init__(self) -> None:
        self.stall_seconds = 2.0
        self.calls_per_second: int | None = None
        self.calls: Counter[str] = Counter()
        self.injected: list[tuple[str, Fault | Response]] = []
        self._scripts: defaultdict[str, deque[Fault | Response | None]] = defaultdict(deque)
        self._rates: Mapping[Fault, float] = {}
        self._operations: Collection[str] | None = None
        self._random = random.Random(0)
        self._recent: deque[float] = deque()
        self._stalled = 0
        self._releases = 0
        self._changed = threading.Condition()

    def script(self, operation: str, *faults: Fault | Response | None) -> None:
        """Give the operation's next calls these faults, in order. None lets a call through.

        A response is sent in place of the service's own, as a gateway's error page would be.
        """
        with self._changed:
            self._scripts[operation].extend(faults)

    def seed(
        self, seed: int, rates: Mapping[Fault, float], operations: Collection[str] | None = None
    ) -> None:
        """Give each call (of these operations, or of all) each fault with its probability."""
        if sum(rates.values()) > 1:
            raise ValueError("The rates of faults add up to more than 1.")
        with self._changed:
            self._random, self._rates, self._operations = random.Random(seed), rates, operations

    def clear(self) -> None:
        """Inject nothing more, and end every stall."""
        with self._changed:
            self._scripts.clear()
            self._rates, self.calls_per_second = {}, None
            self.release()

    def wait_for_stall(self, timeout: float = 10) -> bool:
        """Wait until some call is stalled: the moment to kill its caller. False on timeout."""
        with self._changed:
            return self._changed.wait_for(lambda: self._stalled > 0, timeout)

    def release(self) -> None:
        """Let the stalled calls go on now."""
        with self._changed:
            self._releases += 1
            self._stalled = 0
            self._changed.notify_all()

    def run(
        self, operation: str, call: Callable[[], Response], *, throttled: Response, failed: Response
    ) -> Response:
        """Make the call, or not, as its fate says. Do not hold a lock: this may stall."""
        fault = self._draw(operation)
        if isinstance(fault, Response):
            return fault
        if fault == Fault.THROTTLE:
            return throttled
        if fault == Fault.FAIL:
            return failed
        if fault == Fault.SLOW_REQUEST:
            self._stall()
        response = call()
        if fault == Fault.LOSE_REPLY:
            raise HangUp
        if fault == Fault.SLOW_REPLY:
            self._stall()
        return response

    def _draw(self, operation: str) -> Fault | Response | None:
        with self._changed:
            self.calls[operation] += 1
            fault: Fault | Response | None = None
            if self._scripts[operation]:
                fault = self._scripts[operation].popleft()
            elif self._too_fast():
                fault = Fault.THROTTLE
            elif self._operations is None or operation in self._operations:
                weights = [*self._rates.values(), 1 - sum(self._rates.values())]
                [fault] = self._random.choices([*self._rates, None], weights)
            if fault:
                self.injected.append((operation, fault))
            return fault

    def _too_fast(self) -> bool:
        if self.calls_per_second is None:
            return False
        now = time.monotonic()
        while self._recent and self._recent[0] <= now - 1:
            self._recent.popleft()
        if len(self._recent) >= self.calls_per_second:
            return True
        self._recent.append(now)
        return False

    def _stall(self) -> None:
        with self._changed:
            releases = self._releases
            self._stalled += 1
            self._changed.notify_all()
            if not self._changed.wait_for(lambda: self._releases > releases, self.stall_seconds):
                self._stalled -= 1
