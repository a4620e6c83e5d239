"""The fault run's Celery workers, and what befalls the one whose call the stand-in holds up."""

import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle

from annotation_platform.marketplaces.stand_ins.faults import Faults
from tests.stack.installation import Installation
from tests.stack.processes import Process

HEARTBEAT_SECONDS = 0.5
FROZEN_SECONDS = 7
"""Long enough for the sweep to hand the job to the other worker."""


class Workers:
    """Two of them, and beat."""

    def __init__(self, installation: Installation) -> None:
        self._installation, self.killed, self.frozen = installation, 0, 0
        installation.start_celery("beat", "--scheduler=celery.beat:Scheduler")
        self._running = [self._start(), self._start()]

    def kill_the_busy(self, faults: Faults) -> None:
        for worker in self._busy():
            worker.kill()
            self._running[self._running.index(worker)] = self._start()
            self.killed += 1
        faults.release()

    def freeze_the_busy(self, faults: Faults) -> None:
        """It wakes in the middle of a job that is no longer its own."""
        busy = self._busy()
        for worker in busy:
            worker.popen.send_signal(signal.SIGSTOP)
        faults.release()
        time.sleep(FROZEN_SECONDS)
        for worker in busy:
            worker.popen.send_signal(signal.SIGCONT)
        self.frozen += len(busy)

    def _busy(self) -> list[Process]:
        def last_job_line(worker: Process) -> str:
            lines = reversed(worker.output.splitlines())
            return next((line for line in lines if "crowdspan.run_job[" in line), "")

        return [each for each in self._running if last_job_line(each).endswith("received")]

    def _start(self) -> Process:
        name = f"--hostname={os.urandom(4).hex()}@%h"
        quiet = ("--without-mingle", "--without-gossip", "--loglevel=INFO")
        return self._installation.start_celery("worker", "--pool=solo", name, *quiet)


@contextmanager
def striking_stalled_callers(faults: Faults, workers: Workers) -> Iterator[None]:
    over = threading.Event()
    strikes = cycle([workers.kill_the_busy, workers.kill_the_busy, workers.freeze_the_busy])

    def watch() -> None:
        while not over.is_set():
            if faults.wait_for_stall(0.2):
                next(strikes)(faults)

    thread = threading.Thread(target=watch)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()
