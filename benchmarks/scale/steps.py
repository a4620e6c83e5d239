"""The long steps, each in a process of its own: time, CPU time and peak memory."""

import json
import multiprocessing
import resource
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

from django.core.files import File
from django.db import connection, transaction

from annotation_platform.consensus.agreement import compute_agreement
from annotation_platform.consensus.annotators import assess_annotators
from annotation_platform.corpus import listing_import
from annotation_platform.crowd.batches import answer_import
from annotation_platform.projects.lifecycle import create_project
from annotation_platform.projects.models import Project
from annotation_platform.releases.building import build_release, create_release
from annotation_platform.releases.consensus_export import export_consensus
from annotation_platform.releases.exports import export_release
from annotation_platform.releases.recipe import Recipe
from annotation_platform.review.learning_from_experts import compute_consensus
from annotation_platform.review.queue import rank_queue
from annotation_platform.spans.formats.listings import Columns
from annotation_platform.workflows.background import sweep
from benchmarks.harness import Cost
from benchmarks.scale import simulated
from benchmarks.scale.site import World, cpu_seconds
from tests.builders import lead_of

TARGET_MB = 2000


def _unseen(_share: float) -> None:
    """Progress that nobody watches."""


def _empty_project(world: World) -> Project:
    return create_project(lead_of(world["project"]), name="Empty", labels=simulated.LABELS)


def _import_listings(world: World, folder: Path) -> None:
    project = _empty_project(world)
    with (folder / "documents.jsonl").open("rb") as file:
        source = listing_import.upload_listings(project, lead_of(project), File(file, "all.jsonl"))
    listing_import.start_listing_import(source, Columns(text="text", id="id"))
    listing_import.import_listings(source.pk, _unseen)


def _import_answers(world: World, folder: Path) -> None:
    """With their listings, into an empty project."""
    project, paths = _empty_project(world), [folder / "documents.jsonl", folder / "answers.jsonl"]
    with paths[0].open("rb") as documents, paths[1].open("rb") as answers:
        files = [File(documents), File(answers)]
        source = answer_import.start_answer_import(
            project, lead_of(project), files, format_name="exchange"
        )
    answer_import.import_answers(source.pk, _unseen)


def _release(world: World, _folder: Path) -> None:
    project, recipe = world["project"], Recipe(world["consensus"].pk, min_confidence=0)
    name = f"Large {project.releases.count()}"
    release = create_release(project, lead_of(project), name=name, recipe=recipe)
    build_release(release.pk, _unseen)


def _drain(chunks: Iterable[bytes]) -> None:
    if not sum(map(len, chunks)):
        raise RuntimeError("The export is empty.")


STEPS: dict[str, Callable[[World, Path], None]] = {
    "import-listings": _import_listings,
    "import-answers": _import_answers,
    "agreement": lambda world, _: compute_agreement(world["batch"].pk, _unseen),
    "consensus": lambda world, _: compute_consensus(world["consensus"].pk, _unseen),
    "annotators": lambda world, _: assess_annotators(world["project"].pk, _unseen),
    "review-queue": lambda world, _: rank_queue(world["project"].pk, _unseen),
    "export": lambda world, _: _drain(export_consensus(world["consensus"], "jsonl").chunks),
    "release": _release,
    "release-export": lambda world, _: _drain(
        export_release(world["project"].releases.first(), "jsonl").chunks
    ),
    "sweep": lambda world, _: sweep(),
}
_IMPORTS = {"import-listings", "import-answers"}


def run(world: World, names: Sequence[str]) -> bool:
    names, peaks = names or list(STEPS), []
    with TemporaryDirectory() as folder:
        if _IMPORTS.intersection(names):
            _in_a_child(_write_files, Path(folder), world["batch"].entries.count())
        for name in names:
            seconds, cpu, megabytes = _in_a_child(_measure, name, world, Path(folder))
            print(f"{name}: {seconds:.1f} s, {cpu:.2f} CPU s, {megabytes:.0f} MB", flush=True)
            peaks.append(megabytes)
    return max(peaks) < TARGET_MB


def _in_a_child(function: Callable[..., Any], *arguments: object) -> Any:
    connection.close()
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        return pool.submit(function, *arguments).result()


def _measure(name: str, world: World, folder: Path) -> Cost:
    connection.ensure_connection()
    started, cpu = time.perf_counter(), cpu_seconds()
    with transaction.atomic() if name in _IMPORTS else nullcontext():
        STEPS[name](world, folder)
        if name in _IMPORTS:  # taken back, once it has paid for the checks of a commit
            connection.check_constraints()
            transaction.set_rollback(True)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
    cost = Cost(time.perf_counter() - started, cpu_seconds() - cpu, peak)
    connection.cursor().execute("VACUUM ANALYZE")  # as autovacuum would, in time
    return cost


def _write_files(folder: Path, count: int) -> None:
    listings, chance = simulated.listings(count), Random(2)
    with (folder / "documents.jsonl").open("w") as file:
        for n, listing in enumerate(listings):
            print(json.dumps({"id": f"S{n}", "text": listing.text}), file=file)
    with (folder / "answers.jsonl").open("w") as file:
        for annotator, shown in simulated.hits(count):
            for n in shown:
                spans = simulated.answer(listings[n], chance)
                line = {"document": f"S{n}", "worker": f"w{annotator}", "spans": spans}
                print(json.dumps(line), file=file)
