"""A paid batch on PostgreSQL, Redis and two Celery workers, while all that can go wrong does.

    python -m benchmarks.fault_run [--hits 1000] [--kills 15] [--seed 1]

The seed fixes each operation's faults and the reviewers' decisions, but not how the processes
interleave. It exits with 1 unless our records and the MTurk stand-in's books agree.
"""

import argparse
import os
import random
import signal
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import cycle, islice
from pathlib import Path

import django
import redis
from django.core.management import call_command

from annotation_platform.marketplaces.stand_ins.faults import Fault, Faults
from annotation_platform.marketplaces.stand_ins.mturk import MTurkStandIn
from tests.stack.installation import Installation
from tests.stack.processes import Process
from tests.stack.services import new_database, postgresql_server, redis_server

RATES = {Fault.THROTTLE: 0.05, Fault.LOSE_REPLY: 0.05, Fault.FAIL: 0.01}
# The calls that spend money or offer it, and roughly how many of each one HIT brings.
CALLS_PER_HIT = {
    "CreateHITWithHITType": 1.0,
    "SendBonus": 0.2,
    "ApproveAssignment": 1.7,
    "CreateAdditionalAssignmentsForHIT": 0.1,
    "RejectAssignment": 0.1,
}
SECONDS_BETWEEN_FLUSHES = (3, 12)
SECONDS_WITHOUT_PROGRESS = 180


def plan_faults(faults: Faults, hits: int, kills: int, seed: int) -> None:
    """A stalled call is one whose caller gets killed, before its effect or after."""
    chance, faults.stall_seconds = random.Random(seed), SECONDS_WITHOUT_PROGRESS
    faults.seed(seed, RATES)
    stalls = cycle([Fault.SLOW_REPLY, Fault.SLOW_REPLY, Fault.SLOW_REQUEST])
    weights = [*RATES.values(), 1 - sum(RATES.values())]
    for operation, count in Counter(islice(cycle(CALLS_PER_HIT), kills)).items():
        calls = max(int(hits * CALLS_PER_HIT[operation] * 0.7), count)
        fates = chance.choices([*RATES, None], weights, k=calls)
        for call in chance.sample(range(calls), count):
            fates[call] = next(stalls)
        faults.script(operation, *fates)


class Workers:
    """Two of them, and beat."""

    def __init__(self, installation: Installation) -> None:
        self._installation, self.killed = installation, 0
        installation.start_celery("beat", "--scheduler=celery.beat:Scheduler")
        self._running = [self._start(), self._start()]

    def kill_the_busy(self) -> None:
        for place, worker in enumerate(self._running):
            tasks = [line for line in worker.output.splitlines() if "crowdspan.run_job[" in line]
            if tasks and tasks[-1].endswith("received"):
                worker.kill()
                self._running[place], self.killed = self._start(), self.killed + 1

    def _start(self) -> Process:
        name = f"--hostname={os.urandom(4).hex()}@%h"
        quiet = ("--without-mingle", "--without-gossip", "--loglevel=INFO")
        return self._installation.start_celery("worker", "--pool=solo", name, *quiet)


@contextmanager
def killing_stalled_callers(faults: Faults, workers: Workers) -> Iterator[None]:
    over = threading.Event()

    def watch() -> None:
        while not over.is_set():
            if faults.wait_for_stall(0.2):
                workers.kill_the_busy()
                faults.release()

    thread = threading.Thread(target=watch)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()


def run(stack: ExitStack, folder: Path, hits: int, kills: int, seed: int) -> bool:
    turk = stack.enter_context(MTurkStandIn(funds=str(hits * 10)))
    redis_url = stack.enter_context(redis_server(folder))
    installation = Installation(
        folder,
        DATABASE_URL=new_database(stack.enter_context(postgresql_server())),
        REDIS_URL=redis_url,
        DJANGO_SETTINGS_MODULE="annotation_platform.settings",
        CROWDSPAN_MTURK_STAND_IN_URL=turk.url,
        CROWDSPAN_HEARTBEAT_SECONDS="0.5",
        CROWDSPAN_SYNC_SECONDS="1",
        AWS_EC2_METADATA_DISABLED="true",
    )
    stack.enter_context(installation)
    os.environ.clear()
    os.environ.update(installation.environment)
    django.setup()
    call_command("migrate", verbosity=0)
    from benchmarks.fault_campaign import Campaign  # models load after set-up

    campaign, chance = Campaign(turk, hits, seed), random.Random(seed)
    plan_faults(turk.faults, hits, kills, seed)
    workers, broker = Workers(installation), stack.enter_context(redis.from_url(redis_url))
    started = moved_at = next_flush = time.monotonic()
    flushes = repeats = 0
    with killing_stalled_callers(turk.faults, workers):
        while not campaign.is_over():
            now = time.monotonic()
            if campaign.step():
                moved_at = now
            if now - moved_at > SECONDS_WITHOUT_PROGRESS + hits / 5:
                print(f"Stuck: {campaign.describe()}")
                return False
            repeats += campaign.deliver_again()
            if now >= next_flush:
                broker.flushall()
                flushes, next_flush = flushes + 1, now + chance.uniform(*SECONDS_BETWEEN_FLUSHES)
            time.sleep(0.5)

    injected = Counter(fault for _, fault in turk.faults.injected)
    suffered = {
        "workers killed": workers.killed,
        "calls cut off after their effect": injected[Fault.SLOW_REPLY],
        "calls that took effect after their caller died": injected[Fault.SLOW_REQUEST],
        "replies lost": injected[Fault.LOSE_REPLY],
        "calls throttled": injected[Fault.THROTTLE],
        "server errors": injected[Fault.FAIL],
        "times Redis was emptied": flushes,
        "tasks delivered again": repeats,
    }
    print(f"seconds: {time.monotonic() - started:.0f}\ncalls: {turk.faults.calls.total()}")
    for name, value in (suffered | campaign.figures()).items():
        print(f"{name}: {value}")
    checks = campaign.checks()
    checks["no worker met an unexpected error"] = not _print_tracebacks(folder)
    for name, holds in checks.items():
        print(f"{'ok' if holds else 'FAILED'}: {name}")
    return all(checks.values())


def _print_tracebacks(folder: Path) -> bool:
    logs = [log.read_text(errors="replace") for log in sorted(folder.glob("process-*.log"))]
    found = [log[log.index("Traceback") :][:8000] for log in logs if "Traceback" in log]
    print(*found, sep="\n", end="")
    return bool(found)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hits", type=int, default=1000)
    parser.add_argument("--kills", type=int, default=15)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the servers are stopped
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="crowdspan-faults-")))
        holds = run(stack, folder, options.hits, options.kills, options.seed)
    sys.exit(not holds)


if __name__ == "__main__":
    main()
