"""Encoders from the site: which may be named, and a run through both adaptations."""

import pytest
from django.urls import reverse

from annotation_platform.machines.lifecycle import add_machine
from annotation_platform.projects.jobs import cancel_job
from annotation_platform.projects.models import Role
from annotation_platform.spans.learning.plans import Plan
from annotation_platform.training import reporting, storage
from annotation_platform.training.adaptation import Adaptation
from annotation_platform.training.runs import resume_run, start_run
from tests.builders import make_member
from tests.spans.learning.tiny_encoder import build_tiny_encoder
from tests.training.rows import finished, make_corpus, make_run, make_shop_release


def test_a_name_never_reaches_a_folder_beside_the_worker(project, tmp_path, monkeypatch):
    release, lead = make_shop_release(project, 20), make_member(project, Role.LEAD)
    (tmp_path / "model/encoder").mkdir(parents=True)
    monkeypatch.chdir(tmp_path)
    rows = [
        start_run(release, lead, settings={"model": "model/encoder"}),
        start_run(release, lead, plan=Plan({"model": ["crf", "model"]})),
        add_machine(project, lead, kind="hugging-face", name="Theirs", model="model/encoder"),
    ]
    for row in rows:
        assert "is also a folder" in finished(row).job.error


@pytest.mark.slow
def test_a_run_that_is_cancelled_in_each_adaptation_ends_like_an_unbroken_one(
    client, project, lead, tmp_path, monkeypatch
):
    release = make_shop_release(project)
    terms = make_corpus(project, "terms", "terms.csv", "term,label\ncodeine,Substance\n")
    settings = {"model": str(build_tiny_encoder(tmp_path)), "batch_size": 4, "epochs": 2}
    wanted = Adaptation(domain_listings=True, terms=terms.pk)
    unbroken = make_run(release, settings, adaptation=wanted)
    run = start_run(release, lead, settings=settings, adaptation=wanted)
    stops, report = ["domain", "task"], reporting.Reporter.__call__

    def cancelling_halfway(reporter, training, trainings, at):
        report(reporter, training, trainings, at)
        if stops[:1] == [at.stage] and 2 * at.step >= at.steps:
            stops.pop(0)
            cancel_job(run.job)

    monkeypatch.setattr(reporting.Reporter, "__call__", cancelling_halfway)
    monkeypatch.setattr(reporting, "REPORT_SECONDS", 0)
    monkeypatch.setattr(reporting, "_REST_PER_SECOND_OF_UPLOAD", 0)
    for stage in "domain", "task":
        run = finished(run)
        assert (run.state, run.position["stage"]) == ("cancelled", stage)
        run = resume_run(run, lead)
    run = finished(run)

    def curve(of):
        return list(of.points.values_list("stage", "step", "loss", "dev_f1"))

    assert (run.state, run.resumed_at["stage"]) == ("done", "task")
    assert (run.record, curve(run)) == (unbroken.record, curve(unbroken))
    assert run.record["counts"]["domain"] == release.statistics["train"]["documents"]
    assert set(storage.stored_names(run.storage_folder)) == set(run.files.values())
    client.force_login(lead)
    for page in "run", "run-card":
        assert "labelled from terms" in client.get(reverse(page, args=[project.pk, run.pk])).text
