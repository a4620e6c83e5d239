from importlib import import_module

from django.apps import apps

from annotation_platform.crowd.annotators.trust import judge_due_standings
from annotation_platform.crowd.work.admission import why_stopped
from tests.builders import make_annotator, make_batch


def test_a_verdict_of_the_first_release_gets_its_reason_and_stands(project, lead):
    batch = make_batch(project)
    batch.state = "closed"
    batch.save()
    for verdict in ({"trusted": False}, {"trusted": False, "decided_by": lead}, {}):
        batch.standings.create(annotator=make_annotator(project), due=True, **verdict)
    migration = import_module("annotation_platform.crowd.migrations.0006_careless_work")
    migration.name_reasons(apps, None)
    judge_due_standings()
    standings = batch.standings.all()
    assert [(row.trusted, row.reason) for row in standings] == [
        (False, "gold"),
        (False, "lead"),
        (True, ""),
    ]
    assert "known ones" in why_stopped(batch, standings[0].annotator)
