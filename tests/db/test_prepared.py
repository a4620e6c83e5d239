"""A prepared query gives what the same queryset gives."""

import runpy
from datetime import timedelta
from decimal import Decimal

import pytest
from django.db import connection, transaction
from django.db.models import Count, F
from django.utils import timezone

from annotation_platform.crowd.models import Batch, BatchListing
from annotation_platform.db import statements
from annotation_platform.db.inserting import insert_all
from annotation_platform.db.locks import locked
from annotation_platform.db.placeholders import Misuse
from annotation_platform.db.prepared import (
    Update,
    prepared,
    prepared_update,
    save_fields,
)
from tests.builders import make_batch, make_paid_batch


def stored_values(row):
    return [getattr(row, field.attname) for field in row._meta.concrete_fields]


def test_rows_come_with_their_types_and_their_related_rows(project):
    def named(name, since):
        batches = Batch.objects.filter(name=name, created_at__gt=since)
        return batches.select_related("project", "only_pool")

    name, run = "100% 'odd' $1", prepared(named)
    make_paid_batch(project, name=name)
    yesterday = timezone.now() - timedelta(days=1)
    [found], [expected] = run(name, yesterday), named(name, yesterday)
    assert stored_values(found) == stored_values(expected)
    assert stored_values(found.project) == stored_values(expected.project)
    assert found.only_pool is None
    assert run("another", yesterday) == run(name, timezone.now()) == []


def test_collections_of_any_length_are_read_and_updated(project):
    def among(ids, besides, *, flat):
        entries = BatchListing.objects.filter(pk__in=ids).exclude(pk__in=besides)
        return entries.values_list("pk", flat=flat)

    @prepared_update
    def want_more(ids, more):
        return Update(BatchListing.objects.filter(pk__in=ids), {"wanted": F("wanted") + more})

    entries = make_batch(project, ["a", "b", "c"], answers_wanted=1).entries
    ids, run = list(entries.values_list("pk", flat=True)), prepared(among)
    for some in ([], ids[:1], ids[1:2], set(ids), range(ids[0], ids[0] + 500)):
        for besides, flat in (([], True), (ids[:1], False)):
            assert run(some, besides, flat=flat) == list(among(some, besides, flat=flat))
        assert want_more(some, 2) == min(len(some), 3)
    assert [entry.wanted for entry in entries.all()] == [7, 7, 5]


def test_a_query_is_built_once_and_outlives_a_rollback_and_a_connection(transactional_db, project):
    built = []

    @prepared
    def names(pk):
        built.append(pk)
        return type(project).objects.filter(pk=pk).values_list("name", flat=True)

    with transaction.atomic():
        assert names(0) == []
        transaction.set_rollback(True)
    assert names(project.pk) == [project.name]
    connection.close()
    assert names(project.pk) == [project.name]
    assert len(built) == 2  # with a placeholder, and with a sample to check that by


def test_processes_that_share_a_session_never_take_each_others_statements(db):
    """As behind a pooler. Each run of the module stands for a process."""
    with connection.cursor() as cursor:
        for number in (1, 2):
            statement = runpy.run_path(statements.__file__)["Statement"](f"SELECT {number}", [])
            statement.execute(cursor, [])
            assert cursor.fetchall() == [(number,)]


def batches(*conditions, **lookups):
    return Batch.objects.filter(*conditions, **lookups).values_list("pk", flat=True)


MISUSES = {
    "tested for truth": (lambda pk: batches(pk=pk) if pk else batches(), 0),
    "a default for it": (lambda name: batches(name=name or "Pilot"), ""),
    "compared": (lambda state: batches() if state == "all" else batches(state=state), "all"),
    "measured": (lambda ids: batches(pk__in=ids)[: len(ids)], [1, 2]),
    "its type tested": (lambda x: batches(pk=x) if isinstance(x, int) else batches(name=x), 1),
    "put into a text": (lambda name: batches(name=f"{name} 2"), "Pilot"),
    "None": (lambda pool: batches(only_pool=pool), None),
    "a flag": (lambda flag: batches(is_pilot=flag), True),
    "an amount": (lambda reward: batches(reward=reward), Decimal("0.50")),
    "a whole amount": (lambda reward: batches(reward__gt=reward), 0),
    "amounts in a list": (lambda rewards: batches(reward__in=rewards), [0]),
    "JSON": (lambda text: batches(labels=text), "[]"),
    "a text for a list": (lambda name: batches(name__in=name), "ab"),
    "a time for a date": (lambda day: batches(created_at__date=day), timezone.now()),
    "the clock": (lambda pk: batches(pk=pk, created_at__lt=timezone.now()), 1),
    "dictionaries": (lambda pk: Batch.objects.filter(pk=pk).values("name"), 1),
    "annotated": (lambda pk: Batch.objects.filter(pk=pk).annotate(n=Count("entries")), 1),
    "an amount written": (lambda fee: Update(Batch.objects.all(), {"fee": fee}), 1),
}


@pytest.mark.parametrize(("build", "argument"), MISUSES.values(), ids=MISUSES)
def test_what_could_give_other_rows_raises(db, build, argument):
    with pytest.raises(Misuse):
        prepared(build)(argument)


def test_none_raises_though_a_number_came_first(db):
    in_pool = prepared(lambda pool: batches(only_pool=pool))
    assert in_pool(1) == []
    with pytest.raises(Misuse, match="not NoneType"):
        in_pool(None)


def test_every_test_compares_the_prepared_queries_that_it_reaches(project):
    """A function that reads a variable outside itself is one that no check of its SQL finds."""
    batch, names = make_batch(project), ["Pilot"]
    named = prepared(lambda pk: batches(pk=pk, name=names[-1]))
    rename = prepared_update(lambda pk: Update(Batch.objects.filter(pk=pk), {"name": names[-1]}))
    assert (named(batch.pk), rename(batch.pk)) == ([batch.pk], 1)
    names.append("Another")
    for use in named, rename:
        with pytest.raises(AssertionError, match="differs from its plain queryset"):
            use(batch.pk)


def test_a_lock_needs_a_transaction_and_a_row(transactional_db, project):
    with transaction.atomic():
        assert locked(project) == project
        with pytest.raises(Batch.DoesNotExist):
            locked(Batch(pk=0))
    with pytest.raises(transaction.TransactionManagementError):
        locked(project)


def test_a_variant_may_leave_arguments_unused(project):
    @prepared
    def ids(pk, name, *, by):
        conditions = {key: value for key, value in (("pk", pk), ("name", name)) if key in by}
        return type(project).objects.filter(**conditions).values_list("pk", flat=True)

    assert ids(0, project.name, by=("name",)) == ids(0, "", by=()) == [project.pk]
    assert ids(0, project.name, by=("pk", "name")) == []


def test_rows_are_stored_as_django_stores_them(project):
    now, kept = timezone.now(), {"labels": [{"name": "100% ‘é’"}], "reward": Decimal("0.07")}
    expected = Batch.objects.create(project=project, created_at=now, **kept)
    insert_all([Batch(project=project, created_at=now, token=token, **kept) for token in "ab"])
    expected.fee, expected.published_at, expected.max_answers = Decimal("1.25"), now, None
    for row in Batch.objects.filter(token__in=["a", "b"]):
        row.fee, row.published_at = expected.fee, now
        save_fields(row, ["fee", "published_at", "max_answers"])
        row.refresh_from_db()
        row.pk, row.token = expected.pk, expected.token
        assert stored_values(row) == stored_values(expected)
    assert Batch.objects.count() == 3
