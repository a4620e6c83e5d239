"""Queries are most of what a claim or a submit costs, and so limit the size of a crowd."""

from collections import Counter

from django.db import connection
from django.db.models.sql.compiler import SQLCompiler
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from annotation_platform.api.work import HitSerializer
from tests.builders import make_gold, make_paid_batch, spans_of


def test_a_paid_hit_with_gold(project, client, monkeypatch):
    make_gold(project, 10)
    batch = make_paid_batch(project, [f"MDMA {n}" for n in range(12)], quiz_questions=5)
    queries, compiled, as_sql = {}, Counter(), SQLCompiler.as_sql

    def counting(compiler, *arguments, **options):
        compiled[compiler.query.model] += 1
        return as_sql(compiler, *arguments, **options)

    def post(step, token, **body):
        with CaptureQueriesContext(connection) as captured:
            reply = client.post(reverse(f"api:{step}", args=[token]), body, "application/json")
        assert reply.status_code == 200
        queries[step] = sum("SAVEPOINT" not in query["sql"] for query in captured)
        return reply.json()

    def do_a_hit():
        hit = post("claim", batch.token, secret="one annotator's secret")
        assert hit == HitSerializer(hit).data  # which only documents it
        answers = [{"spans": spans_of(row["text"], "MDMA", "LSD")} for row in hit["listings"]]
        post("submit", hit["token"], answers=answers)

    do_a_hit()
    assert queries == {"claim": 27, "submit": 17}  # a newcomer's quiz
    do_a_hit()
    monkeypatch.setattr(SQLCompiler, "as_sql", counting)
    do_a_hit()
    assert queries == {"claim": 20, "submit": 19}
    assert not compiled
    assert batch.answers.graded().count() == 7
