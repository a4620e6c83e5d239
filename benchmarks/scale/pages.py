"""Time and query count of every page, in this process, as a lead sees it."""

import time
from collections.abc import Iterator
from math import ceil
from typing import NamedTuple

from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from annotation_platform.cli.output import print_table
from benchmarks.scale.site import World, cpu_seconds
from tests.builders import lead_of
from tests.web.world import address, project_routes

TARGET_MS = 300
DOWNLOADS = {"consensus-export", "release-export"}  # timed as steps
VARIANTS = {
    "listings": ["?page=1000000", "?q=xbadu", "?q=two+words"],
    "assignments": ["?page=1000000"],
    "consensus": ["?page=1000000"],
    "ledger": ["?page=1000000"],
    "audit-log": ["?page=1000000"],
    "release-listings": ["?page=1000000"],
}


class Timing(NamedTuple):
    page: str
    queries: int
    ms: int
    """The 95th percentile."""
    cpu_ms: int
    """The mean, of Python and PostgreSQL together."""


def run(world: World, repeats: int) -> bool:
    client = Client(SERVER_NAME="localhost")
    client.force_login(lead_of(world["project"]))
    timings = [
        _time(client, name, url, repeats)
        for name, url in addresses(world)
        if client.get(url).status_code != 405  # which also warms the caches
    ]
    print_table(Timing._fields, sorted(timings, key=lambda timing: timing.cpu_ms))
    slow = sum(timing.ms > TARGET_MS for timing in timings)
    print(f"{slow} of {len(timings)} pages take more than {TARGET_MS} ms")
    return not slow


def addresses(world: World) -> Iterator[tuple[str, str]]:
    for name in ("projects", "spending"):
        yield name, reverse(name)
    yield "work-link", reverse("work-link", args=[world["batch"].token])
    for name, _, parameters in project_routes():
        if name not in DOWNLOADS:
            for query in ["", *VARIANTS.get(name, ())]:
                yield name + query, address(name, parameters, world) + query


def percentile(values: list[float], share: float) -> float:
    """By nearest rank."""
    return sorted(values)[ceil(share * len(values)) - 1]


def _time(client: Client, name: str, url: str, repeats: int) -> Timing:
    seconds, cpu = [], cpu_seconds()
    for _ in range(repeats):
        with CaptureQueriesContext(connection) as queries:
            started = time.perf_counter()
            response = client.get(url)
            response.getvalue()
            seconds.append(time.perf_counter() - started)
        if response.status_code >= 400:
            raise RuntimeError(f"{url} answered with {response.status_code}")
    cpu = (cpu_seconds() - cpu) / repeats
    return Timing(name, len(queries), round(1000 * percentile(seconds, 0.95)), round(1000 * cpu))
