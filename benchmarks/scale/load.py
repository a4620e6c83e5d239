"""Simulated annotators claim and submit over HTTP, while the consensus of the batch is computed.

It adds to the kept database: the batch's last listings ask for more answers, and get them.
"""

import gc
import json
import secrets
import time
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPException
from math import ceil
from random import Random
from typing import Any

from django.conf import settings
from django.db import connection
from django.db.models import Count, F, Q
from django.utils import timezone

from annotation_platform.consensus import aggregation
from annotation_platform.consensus.models import Consensus
from annotation_platform.crowd.models import Answer, Assignment, Batch
from annotation_platform.crowd.money import ledger
from annotation_platform.projects import jobs
from annotation_platform.projects.models import Job
from benchmarks.scale.pages import percentile
from benchmarks.scale.simulated import ANSWERS_EACH, LISTINGS_PER_HIT
from benchmarks.scale.site import World, cpu_seconds_of, postgresql_cpu_seconds
from tests.stack.installation import Installation
from tests.stack.processes import wait_for
from tests.stack.services import redis_server
from worker.app import app

PACE_SECONDS, TARGET_MS = 5, 200
EARLY_PER_PROCESS, EARLY_HITS = 8, 6


@dataclass
class Annotator:
    """Right on gold, so that nobody is stopped. Elsewhere it marks the first word."""

    address: str
    link: str
    gold: dict[str, list[dict[str, Any]]]
    secret: str = field(default_factory=secrets.token_hex)
    seconds: dict[str, list[float]] = field(default_factory=lambda: {"claim": [], "submit": []})
    errors: list[str] = field(default_factory=list)
    acknowledged: dict[str, int] = field(default_factory=dict)
    """The number of answers, by the assignment's token."""

    def work(self, start: float, end: float) -> None:
        """One HIT every five seconds, or as soon as the last is in."""
        with closing(HTTPConnection(self.address, timeout=120)) as site:
            while (start := max(start, time.monotonic())) < end:
                time.sleep(max(start - time.monotonic(), 0))
                try:
                    self._do_a_hit(site)
                except (OSError, HTTPException) as error:
                    self.errors.append(repr(error))
                    site.close()
                start += PACE_SECONDS

    def work_early(self) -> None:
        with closing(HTTPConnection(self.address, timeout=120)) as site:
            for _ in range(EARLY_HITS):
                self._do_a_hit(site)

    def _do_a_hit(self, site: HTTPConnection) -> None:
        hit = self._post(site, f"work/{self.link}", "claim", {"secret": self.secret})
        answers = [{"spans": self._spans(row["text"]), "seconds": 1} for row in hit["listings"]]
        self._post(site, f"assignments/{hit['token']}", "submit", {"answers": answers})
        self.acknowledged[hit["token"]] = len(answers)

    def _spans(self, text: str) -> list[dict[str, Any]]:
        return self.gold.get(text) or [{"start": 0, "end": text.index(" "), "label": "Drug"}]

    def _post(self, site: HTTPConnection, path: str, step: str, body: object) -> Any:
        started, headers = time.perf_counter(), {"Content-Type": "application/json"}
        site.request("POST", f"/api/v1/{path}/{step}/", json.dumps(body), headers)
        response = site.getresponse()
        reply = response.read()
        self.seconds[step].append(time.perf_counter() - started)
        if response.status != 200:
            raise HTTPException(f"{step}: {response.status} {reply[:200]!r}")
        return json.loads(reply)


def run(site: Installation, world: World, annotators: int, seconds: int, processes: int) -> bool:
    batch, project = world["batch"], world["project"]
    early_hits = processes * EARLY_PER_PROCESS * EARLY_HITS
    _ask_for_more(batch, hits=annotators * ceil(seconds / PACE_SECONDS) + early_hits)
    project.jobs.filter(finished_at=None).delete()  # what an earlier run cut off
    servers = _start_site(site, processes)
    addresses = list(servers)
    gold = dict(project.gold_questions.values_list("listing__text", "spans"))
    crowd = [Annotator(addresses[n % processes], batch.token, gold) for n in range(annotators)]
    early = [Annotator(address, batch.token, gold) for address in addresses * EARLY_PER_PROCESS]
    with ThreadPoolExecutor(len(early)) as pool:  # so that start-up is not what is measured
        list(pool.map(Annotator.work_early, early))
    job = _start_consensus(world["consensus"])

    began, start, chance = timezone.now(), time.monotonic(), Random(0)
    gc.freeze()  # or the crowd's own collections would count as the site's delay
    before = _cpu_seconds(servers.values())
    with ThreadPoolExecutor(annotators) as pool:
        starts = [start + chance.uniform(0, PACE_SECONDS) for _ in crowd]
        list(pool.map(Annotator.work, crowd, starts, [start + seconds] * annotators))
    after = _cpu_seconds(servers.values())
    hits = sum(len(annotator.acknowledged) for annotator in crowd)
    due = annotators * (seconds // PACE_SECONDS)
    print(f"HITs: {hits} of {due}")
    for name, cpu in after.items():
        print(f"CPU time of {name}: {1000 * (cpu - before[name]) / max(hits, 1):.0f} ms a HIT")
    job.refresh_from_db()
    overlap = ((job.finished_at or timezone.now()) - began).total_seconds()
    print(f"the consensus ran for {min(max(overlap, 0), seconds):.0f} of {seconds} seconds")
    checks = _report_times(crowd) | _check_data(batch, crowd + early)
    checks["the crowd kept its pace"] = hits >= due
    logs = "".join(log.read_text(errors="replace") for log in site.folder.glob("process-*.log"))
    checks["no process logged an error"] = "Traceback" not in logs and "is locked" not in logs
    for name, holds in checks.items():
        print(f"{'ok' if holds else 'FAILED'}: {name}")
    return all(checks.values())


def _ask_for_more(batch: Batch, hits: int) -> None:
    listings = ceil(hits * LISTINGS_PER_HIT / ANSWERS_EACH) + hits // 2
    last = list(batch.entries.order_by("-pk").values_list("pk", flat=True)[:listings])[-1]
    batch.entries.filter(pk__gte=last).update(wanted=F("answered") + F("leased") + ANSWERS_EACH)
    ledger.reserve(batch, ledger.EARMARK, batch.reward * hits)


def _start_site(site: Installation, processes: int) -> dict[str, int]:
    """Process ids by address. The first runs the background work too."""
    for log in site.folder.glob("process-*.log"):
        log.unlink()
    if connection.vendor == "postgresql":
        url = site.enter_context(redis_server(site.folder))
        site.environment["REDIS_URL"] = settings.REDIS_URL = app.conf.broker_url = url
    servers = {}
    for number in range(processes):
        server = site.run("--no-worker" if number else "--worker")
        servers[site.url.removeprefix("http://")] = server.popen.pid
    return servers


def _start_consensus(consensus: Consensus) -> Job:
    """The sweep may have been quicker."""
    job = jobs.jobs_on(aggregation.JOB, consensus.pk).filter(finished_at=None).last()
    job = job or jobs.enqueue(consensus.project, aggregation.JOB, consensus.pk)
    wait_for(Job.objects.filter(pk=job.pk, attempts__gt=0).exists, "the consensus to begin", 300)
    return job


def _cpu_seconds(servers: Iterable[int]) -> dict[str, float]:
    """PostgreSQL's is that of all its processes, and so includes its work for the jobs."""
    used = {"the web processes": sum(map(cpu_seconds_of, servers))}
    if connection.vendor == "postgresql":
        used["PostgreSQL"] = postgresql_cpu_seconds()
    return used | {"the simulated crowd": time.process_time()}


def _report_times(crowd: list[Annotator]) -> dict[str, bool]:
    errors = [error for annotator in crowd for error in annotator.errors]
    for error, count in Counter(errors).most_common(5):
        print(f"{count} times: {error}")
    checks = {"no request failed": not errors}
    for step in ("claim", "submit"):
        times = [1000 * each for annotator in crowd for each in annotator.seconds[step]]
        median, high = percentile(times, 0.5), percentile(times, 0.95)
        print(f"{step}: median {median:.0f} ms, 95th percentile {high:.0f} ms")
        checks[f"{step} takes under {TARGET_MS} ms"] = high < TARGET_MS
    return checks


def _check_data(batch: Batch, crowd: list[Annotator]) -> dict[str, bool]:
    sent = {token: count for annotator in crowd for token, count in annotator.acknowledged.items()}
    assignments = Assignment.objects.filter(token__in=sent)
    stored = dict(assignments.values_list("token").annotate(Count("answers")))
    answers = Answer.objects.filter(assignment__in=assignments, gold=None)
    entries = batch.entries.filter(listing__in=answers.values("listing"))
    # Counted afresh, and whatever their flags: a slot given twice would leave a surplus answer.
    given = Count("listing__answers", filter=Q(listing__answers__batch=batch))
    return {
        "every acknowledged answer is stored once": stored == sent,
        "no slot was given twice": not entries.alias(n=given).filter(n__gt=F("wanted")).exists(),
        "every answer counts": answers.counted().count() == answers.count(),
    }
