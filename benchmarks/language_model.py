"""A language model's run on the site, against a stand-in server on loopback.

    python -m benchmarks.language_model replay ../shared/data/news-mixed
    python -m benchmarks.language_model speed

`replay` needs PostgreSQL and Redis, and exits with 1 if a check fails.
"""

import json
import random
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from decimal import Decimal
from pathlib import Path
from typing import Any

import typer

from annotation_platform.spans.formats.exchange import read_answers, read_reference
from annotation_platform.spans.measures.scores import score
from annotation_platform.spans.passages import passages_of
from annotation_platform.spans.span import spans_from_json
from tests.machines.language_model import stand_in
from tests.migrated import migrated
from tests.stack.installation import Installation
from tests.stack.processes import wait_for
from tests.stack.services import postgresql_server, redis_server

app = typer.Typer(add_completion=False)
PASSAGE_CHARACTERS = 1500
START = """
    import json
    from django.core.management import call_command
    from annotation_platform.crowd.batches.selection import Selection
    from annotation_platform.machines.running import start_run
    from tests.builders import lead_of, make_listings, make_project
    from tests.machines.language_model.steps import add_model

    call_command("migrate", verbosity=0)
    labels, rows = json.load(open("corpus.json"))
    project = make_project(labels)
    make_listings(project, rows)
    start_run(add_model(project), lead_of(project), Selection())
"""
WAIT = """
    import time
    while Machine.objects.get().is_busy:
        time.sleep(0.3)
"""
RETRY = """
    from annotation_platform.machines.language_model.usage import retry_failures
    while Machine.objects.get().is_busy or ModelCall.objects.filter(state="failed").exists():
        if not Machine.objects.get().is_busy:
            retry_failures(Machine.objects.get(), User.objects.get())
        time.sleep(0.3)
"""
REPORT = """
    import json
    from annotation_platform.crowd.money import ledger
    totals, job = ledger.totals(Project.objects.get()), Machine.objects.get().job
    calls = [
        [row.listing.text[row.start : row.end], row.state, row.prompt_tokens, str(row.cost)]
        for row in ModelCall.objects.select_related("listing")
    ]
    print(json.dumps({
        "answers": dict(Answer.objects.values_list("listing__external_id", "spans")),
        "calls": calls,
        "spent": str(totals.spent),
        "reserved": str(totals.reserved),
        "seconds": job.finished_at and (job.finished_at - job.started_at).total_seconds(),
    }))
"""


@contextmanager
def site(entry: str, corpus: Any, *, with_servers: bool) -> Iterator[Installation]:
    """An installation in which a run over the corpus is queued."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (folder / "models.toml").write_text(entry)
        (folder / "corpus.json").write_text(json.dumps(corpus))
        variables = {"CROWDSPAN_LANGUAGE_MODELS": str(folder / "models.toml")}
        if with_servers:
            variables["DATABASE_URL"] = migrated(stack.enter_context(postgresql_server()))
            variables["REDIS_URL"] = stack.enter_context(redis_server(folder))
            variables["CROWDSPAN_HEARTBEAT_SECONDS"] = "1"
        installation = stack.enter_context(Installation(folder, **variables))
        installation.python(START)
        yield installation


@app.command()
def replay(data: Path, annotator: str = "gpt-3.5", seed: int = 1) -> None:
    """Replay a machine's answers as quotes, with faults, while Celery workers are killed."""
    given = read_answers(data / "documents.jsonl", data / "machines.jsonl")
    texts = given.documents
    own = {each.document: each.spans for each in given.answers if each.annotator == annotator}
    quotes = {
        texts[key].text[start:end]: [
            {"text": texts[key].text[span.start : span.end], "label": span.label}
            for span in spans
            if start <= span.start < end
        ]
        for key, spans in own.items()
        for start, end in passages_of(texts[key].text, PASSAGE_CHARACTERS)
    }
    labels = sorted({span.label for spans in own.values() for span in spans})
    rows = [{"id": key, "text": document.text} for key, document in texts.items()]
    draw, faults = random.Random(seed), ["busy", "busy", "cut off", "lost", *[None] * 26]
    bought_again: list[str] = []
    with stand_in.running(quotes.__getitem__, seconds=0.2) as server:
        server.fault = lambda text: draw.choice(faults)
        entry = server.entry(passage_characters=PASSAGE_CHARACTERS)
        with site(entry, [labels, rows], with_servers=True) as installation:
            installation.start_celery("worker", "--queues=sweep", "--concurrency=1", "--beat")
            stored_by: list[tuple[int, set[str]]] = []
            for calls in (50, 150):
                worker = installation.start_celery_worker()
                wait_for(lambda n=calls: len(server.billed) >= n and server.under_way, "calls", 200)
                worker.kill()
                calls_then = json.loads(installation.python(REPORT))["calls"]
                stored = {text for text, state, *_ in calls_then if state == "answered"}
                stored_by.append((len(server.billed), stored))
            installation.start_celery_worker()
            found = json.loads(installation.python(WAIT + RETRY + REPORT))
    # Two listings may share a passage, and each then needs a call of its own.
    wanted = Counter(
        each.text[start:end]
        for each in texts.values()
        for start, end in passages_of(each.text, PASSAGE_CHARACTERS)
    )
    for mark, stored in stored_by:
        later = (call.text for call in server.billed[mark:])
        bought_again += [text for text in later if text in stored and wanted[text] == 1]

    reference = read_reference(data / "reference.jsonl", texts).reference
    answers = {key: spans_from_json(spans) for key, spans in found["answers"].items()}
    f1, original = (score(texts, reference, each).span.f1 or 0 for each in (answers, own))
    print(f"F1 {f1:.4f} from quotes, and {original:.4f} from the original offsets")
    print(f"{len(server.requests)} requests, {len(server.billed)} billed, 2 workers killed")
    checks = _compare_books(found, server.billed) | {
        "every listing is answered": len(answers) == len(texts),
        "F1 is within 0.005": abs(f1 - original) <= 0.005,
        "no stored reply was bought again": not bought_again,
    }
    for claim, holds in checks.items():
        print(f"{'ok' if holds else 'FAILED'}: {claim}")
    raise typer.Exit(int(not all(checks.values())))


def _compare_books(found: dict[str, Any], billed: list[stand_in.Billed]) -> dict[str, bool]:
    replied = Counter(text for text, _, tokens, _ in found["calls"] if tokens)
    lost = Counter(text for text, _, tokens, _ in found["calls"] if not tokens)
    for_lost = sum(Decimal(cost) for _, _, tokens, cost in found["calls"] if not tokens)
    by_text = {call.text: call for call in billed}
    unseen = Counter(call.text for call in billed) - replied
    for_replies = stand_in.bill(by_text[text] for text in replied.elements())
    spent, theirs = Decimal(found["spent"]), stand_in.bill(billed)
    print(f"{replied.total()} replies: ledger {spent - for_lost}, stand-in {for_replies}")
    print(f"{lost.total()} lost calls: ledger {for_lost}, stand-in {theirs - for_replies}")
    return {
        # Each of the run's starts may round up by a millionth.
        "the replies cost the same in both books": abs(spent - for_lost - for_replies) < 2e-5,
        "every other billed call is in the ledger as lost": not unseen - lost and spent >= theirs,
        "nothing stays reserved": not Decimal(found["reserved"]),
    }


@app.command()
def speed(
    listings: int = 1000, at_once: int = 16, seconds: float = 0.2, full: bool = False
) -> None:
    """Time a paid run on SQLite or, with --full, on PostgreSQL and Celery."""
    rows = [f"Listing {number} offers MDMA and LSD at a fair price" for number in range(listings)]
    with (
        stand_in.running(seconds=seconds) as server,
        site(server.entry(calls_at_once=at_once), [["Drug"], rows], with_servers=full) as running,
    ):
        running.start_celery_worker() if full else running.run()
        wait_for(lambda: len(server.billed) >= listings, "the run", 600)
        time.sleep(2 * seconds + 1)  # a report would compete with the last calls for a core
        found = json.loads(running.python(WAIT + REPORT))
    ideal = listings * seconds / at_once
    print(f"{len(found['answers'])} answers, with at most {server.most_at_once} calls at once")
    print(f"{found['seconds']:.2f} s, which is {found['seconds'] / ideal:.2f} times the ideal")


if __name__ == "__main__":
    app()
