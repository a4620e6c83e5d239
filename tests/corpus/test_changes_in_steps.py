"""On SQLite a large change takes many transactions, and is all or nothing wherever it stops."""

import json
from contextlib import contextmanager, suppress
from itertools import count

import pytest
from django.core.files.base import ContentFile
from django.urls import reverse

from annotation_platform.corpus import changes, cleaning, listing_import, taking_back
from annotation_platform.corpus.models import Listing, UnfinishedChange
from annotation_platform.crowd.batches import imported_batches
from annotation_platform.crowd.batches.answer_import import start_answer_import
from annotation_platform.crowd.batches.selection import Selection, select_listings
from annotation_platform.crowd.models import Erasure
from annotation_platform.db import steps
from annotation_platform.projects import jobs
from annotation_platform.projects.errors import Refusal
from annotation_platform.projects.models import Job, Project
from annotation_platform.spans.formats.listings import Columns
from annotation_platform.workflows.erasure.projects import erase_project
from tests.builders import import_table, lead_of, make_batch, make_project, run_jobs, work
from tests.corpus.test_cleaning import TABLE, clean, previewed

pytestmark = [pytest.mark.sqlite, pytest.mark.django_db(transaction=True)]


@pytest.fixture(autouse=True)
def _one_step_at_a_time(monkeypatch):
    monkeypatch.setattr(steps, "SECONDS_AT_A_TIME", 0)
    monkeypatch.setattr(imported_batches, "_LISTINGS_AT_ONCE", 2)
    monkeypatch.setattr(cleaning, "_AT_ONCE", 2)
    monkeypatch.setattr(taking_back, "_AT_ONCE", 2)


@contextmanager
def before_commit(number, happening):
    """Counts the transactions of a change from 0. Yields whether there were that many."""
    reached, numbers = [], count()

    def write_in_steps(all_steps, check_in):
        def interrupted():
            check_in()
            if next(numbers) == number:
                reached.append(True)
                happening()

        steps.write_in_steps(all_steps, interrupted)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(changes, "write_in_steps", write_in_steps)
        yield reached


def crash():
    raise ZeroDivisionError


def let_the_sweep_finish():
    Job.objects.filter(state="failed").update(finished_at="2000-01-01T00:00Z")
    changes.resume_changes()
    run_jobs()
    assert not UnfinishedChange.objects.exists()


def contents(project):
    listings = Listing.including_staged.filter(project=project).order_by("external_id")
    shown = listings.values_list("external_id", "staged", "length", "drop_detail", "original__text")
    done = project.imports.exclude(result=None).values_list("result", flat=True)
    results = [result | {"batches": len(result.get("batches", ()))} for result in done]
    batches = [
        (
            list(batch.answers.values_list("listing__external_id", "rejected")),
            list(batch.entries.values_list("answered", flat=True)),
            batch.revision > 0,
        )
        for batch in project.batches.all()
    ]
    return list(shown), results, batches, list(project.cleanings.values_list("report", flat=True))


def importing(project):
    file = ContentFile(f"{TABLE}e,,,\n".encode(), name="a.csv")
    source = listing_import.upload_listings(project, lead_of(project), file)
    return lambda: listing_import.start_listing_import(source, Columns("text", id="id"))


def applying(project):
    import_table(project, TABLE, id="id")
    preview = previewed(project, lead_of(project), languages="")
    return lambda: cleaning.start_cleaning(preview, lead_of(project))


def taking_it_back(project):
    first = import_table(project, TABLE, id="id")
    import_table(project, TABLE.replace("\nb,", "\nz,"), id="id")
    clean(project, lead_of(project), languages="")
    return lambda: taking_back.take_back_import(first, lead_of(project))


def importing_answers(project):
    """A longer file for a batch that is there: it adds answers and listings, and rejects one."""

    def start(documents, rejected):
        texts = [{"id": key, "text": f"LSD {key}"} for key in documents]
        marked = [{"start": 0, "end": 3, "label": "Drug"}]
        answers = [
            {"document": key, "worker": who, "spans": marked, "rejected": who == rejected}
            for key in documents
            for who in ("w1", "w2")
        ]
        reference = [{"document": key, "spans": marked} for key in documents[1:]]
        parts = {"documents": texts, "answers": answers, "reference": reference}
        files = [
            ContentFile("\n".join(map(json.dumps, rows)).encode(), name=f"{name}.jsonl")
            for name, rows in parts.items()
        ]
        return start_answer_import(project, lead_of(project), files, format_name="exchange")

    start("a", rejected="")
    run_jobs()
    return lambda: start("abc", rejected="w2")


@pytest.mark.parametrize("prepare", [importing, importing_answers, applying, taking_it_back])
def test_a_change_that_is_cut_off_is_undone_or_finished(prepare):
    unbroken = make_project()
    prepare(unbroken)()
    run_jobs()
    for number in count():
        project = make_project()
        start = prepare(project)
        before = contents(project)
        with before_commit(number, crash) as reached, suppress(ZeroDivisionError):
            start()
            run_jobs()
        if not reached:
            break
        if number == 0:
            assert contents(project) == before
        else:
            with pytest.raises(Refusal, match="is changing the listings"):
                select_listings(project, Selection())
            let_the_sweep_finish()
            assert contents(project) == contents(unbroken)
    assert number >= 2


def test_a_partly_written_import_says_so_and_cannot_be_cancelled(client):
    project = make_project()
    client.force_login(lead_of(project))
    source = importing(project)()
    with before_commit(1, crash):
        run_jobs()
    assert project.imports.get().state == "queued"
    assert "will be finished" in client.get(reverse("import", args=[project.pk, source.pk])).text
    changes.resume_changes()
    assert project.jobs.get().state == "failed"  # it rests first

    jobs.retry_job(source.job, lead_of(project))
    with before_commit(0, lambda: jobs.cancel_job(source.job)):
        run_jobs()

    assert (project.jobs.get().state, project.listings.count()) == ("done", 4)


def test_an_erasure_goes_on_though_half_the_books_are_gone():
    project, other = make_project(), make_project()
    for each in project, other:
        work(make_batch(each))
    erase_project(project, lead_of(project), name=project.name)
    for _ in range(100):
        with before_commit(2, crash) as reached:
            Job.objects.filter(state="failed").update(finished_at="2000-01-01T00:00Z")
            changes.resume_changes()
            run_jobs()
        if not reached:
            break
        assert Erasure.objects.get().finished_at is None
    assert Erasure.objects.get().finished_at
    assert list(Project.objects.all()) == [other]
    assert other.batches.get().answers.count() == 2
