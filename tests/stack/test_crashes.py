"""Each part is killed while a crowd submits. What was acknowledged must be there afterwards."""

import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from itertools import count

import httpx
import psycopg2
import pytest

from tests.migrated import migrated
from tests.stack.installation import Installation
from tests.stack.processes import free_port, living_processes, wait_for
from tests.stack.services import postgresql_process, redis_process

ANNOTATORS = 3
PATIENCE = 240
OPEN_A_BATCH = """
    from tests.builders import make_batch, make_project

    texts = [f"Listing {n} offers MDMA" for n in range(1500)]
    print(make_batch(make_project(), texts, answers_wanted=2, listings_per_hit=1).token)
"""
ANSWERS = """
    SELECT a.token, w.comment, w.spans FROM crowd_answer w
    JOIN crowd_assignment a ON a.id = w.assignment_id
"""
OVERFILLED = "SELECT listing_id FROM crowd_answer GROUP BY listing_id HAVING count(*) > 2"
AGREEMENT_IS_CURRENT = """
    SELECT 1 FROM consensus_agreementreport a JOIN crowd_batch b ON b.id = a.batch_id
    WHERE a.revision = b.revision
"""


class Crowd:
    """Annotators who try again after any failure, as the API's docs tell them to."""

    def __init__(self, url, link):
        self.url, self.link = f"{url}/api/v1", link
        self.acknowledged, self.failures, self.leaving = [], 0, threading.Event()

    def work(self, person):
        with httpx.Client(base_url=self.url, trust_env=False, timeout=PATIENCE) as http:
            for number in count():
                hit = self._post(http, f"work/{self.link}/claim/", {"secret": f"{person:016}"})
                span = {"start": 0, "end": 1 + number % 7, "label": "Drug"}
                answer = {"spans": [span], "comment": f"{person}-{number}"}
                self._post(http, f"assignments/{hit['token']}/submit/", {"answers": [answer]})
                self.acknowledged.append((hit["token"], answer["comment"], answer["spans"]))
                if self.leaving.wait(0.1):
                    return

    def _post(self, http, path, body):
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            with suppress(httpx.TransportError):
                if (reply := http.post(path, json=body)).status_code < 500:
                    return reply.raise_for_status().json()
            self.failures += 1
            time.sleep(0.3)
        raise TimeoutError(path)

    def goes_on(self):
        wanted = len(self.acknowledged) + 2 * ANNOTATORS
        wait_for(lambda: len(self.acknowledged) >= wanted, "more answers", PATIENCE)

    def is_held_up(self):
        before = self.failures
        wait_for(lambda: self.failures > before, "a request that fails")


def crash(process):
    """With its children: PostgreSQL gives each a process group of its own."""
    children = process.descendants()
    process.kill()
    for child in children:
        with suppress(ProcessLookupError):
            os.kill(child, signal.SIGKILL)
    wait_for(lambda: children.isdisjoint(living_processes()), "the children's end")


@pytest.mark.slow
def test_no_crash_loses_an_acknowledged_answer(tmp_path):
    with (
        postgresql_process() as (database_url, database),
        redis_process(tmp_path) as (redis_url, redis),
        Installation(
            tmp_path,
            DATABASE_URL=migrated(database_url),
            REDIS_URL=redis_url,
            CROWDSPAN_HEARTBEAT_SECONDS="1",
        ) as site,
        ThreadPoolExecutor(ANNOTATORS) as threads,
    ):

        def rows(query):
            with closing(psycopg2.connect(database_url)) as connection:
                (cursor := connection.cursor()).execute(query)
                return cursor.fetchall()

        web = site.run("--no-worker", f"--port={free_port()}")
        crowd = Crowd(site.url, site.python(OPEN_A_BATCH))
        site.start_celery("beat")
        worker = site.start_celery_worker()
        working = [threads.submit(crowd.work, person) for person in range(ANNOTATORS)]
        try:
            crowd.goes_on()
            for process, meanwhile in [
                (worker, crowd.goes_on),
                (web, crowd.is_held_up),
                (redis, crowd.goes_on),
                (database, crowd.is_held_up),
            ]:
                crash(process)
                meanwhile()
                process.start()
                crowd.goes_on()
        finally:
            crowd.leaving.set()
        for person in working:
            person.result()

        assert sorted(rows(ANSWERS)) == sorted(crowd.acknowledged)
        assert rows(OVERFILLED) == []
        wait_for(lambda: rows(AGREEMENT_IS_CURRENT), lambda: worker.output, PATIENCE)
