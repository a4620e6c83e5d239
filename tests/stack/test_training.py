"""An encoder's whole way through a real Celery worker on the training queue."""

from contextlib import closing
from pathlib import Path

import psycopg2
import pytest
from playwright.sync_api import expect

from tests.builders import PASSWORD
from tests.spans.learning.tiny_encoder import build_tiny_encoder
from tests.stack.processes import wait_for
from tests.stack.steps import fill, follow, press

A_RELEASE = """
    from django.core.management import call_command
    from tests.builders import lead_of, make_project
    from tests.training.rows import make_shop_release

    call_command("migrate", verbosity=0)
    project = make_project()
    make_shop_release(project, 80)
    print(lead_of(project).email)
"""
HOLD_UP_AT_STEP_40 = """
    SELECT pg_advisory_lock(1);
    CREATE FUNCTION hold_up() RETURNS trigger LANGUAGE plpgsql
        AS 'BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NEW; END';
    CREATE TRIGGER hold_up BEFORE INSERT ON training_curvepoint
        FOR EACH ROW WHEN (NEW.step > 40) EXECUTE FUNCTION hold_up();
"""
EPOCHS = 20
PATIENCE = {"timeout": 300_000}  # a busy machine takes long to import torch


@pytest.mark.slow
def test_an_encoder_learns_is_killed_resumes_and_answers(full_setup, new_person, tmp_path):
    encoder = build_tiny_encoder(tmp_path / "tiny")
    email = full_setup.python(A_RELEASE)
    server, lead = full_setup.run("--no-worker"), new_person()

    def connect():
        return closing(psycopg2.connect(full_setup.environment["DATABASE_URL"]))

    def sql(statement):
        with connect() as connection, connection, connection.cursor() as cursor:
            cursor.execute(statement)
            return cursor.fetchone()[0]

    def start_worker():
        return full_setup.start_celery("worker", "--queues=training", "--concurrency=1")

    lead.set_default_timeout(PATIENCE["timeout"])
    lead.goto(full_setup.url)
    fill(lead, username=email, password=PASSWORD)
    press(lead, "Log in")
    follow(lead, "Listings")
    follow(lead, "Train a model")
    lead.get_by_label("Another encoder").check()
    lead.locator("summary", has_text="Settings").click()
    settings = {"epochs": EPOCHS, "patience": EPOCHS, "learning_rate": 0.003, "batch_size": 8}
    fill(lead, encoder=str(encoder), **{name: str(value) for name, value in settings.items()})
    press(lead, "Train")
    expect(lead.get_by_text("No training worker is listening")).to_be_visible()

    with connect() as holder:
        holder.autocommit = True
        holder.cursor().execute(HOLD_UP_AT_STEP_40)
        worker = start_worker()
        waiting = "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"
        wait_for(lambda: sql(waiting), lambda: f"step 40 in:\n{worker.output}", seconds=300)
        expect(lead.get_by_text("Dev F1")).to_be_visible(**PATIENCE)
        worker.kill()
    assert sql("SELECT finished_at FROM training_run") is None
    sql("UPDATE projects_job SET seen_at = seen_at - interval '1 hour' RETURNING id")
    full_setup.python("from annotation_platform.workflows.background import sweep; sweep()")
    start_worker()

    expect(lead.get_by_text("Test F1")).to_be_visible(**PATIENCE)
    assert sql("SELECT resumed_at FROM training_run")["step"] in range(2, 42)
    assert sql("SELECT attempts FROM projects_job WHERE queue = 'training'") == 2
    assert sql("SELECT record FROM training_run")["test"]["span"]["f1"] > 0.9
    assert sql("SELECT count(*) FROM training_curvepoint WHERE dev_f1 IS NOT NULL") == EPOCHS
    follow(lead, "Playground")
    fill(lead, text="we ship blue haze today")
    press(lead, "Find spans")
    expect(lead.get_by_role("row", name="blue haze Drug")).to_be_visible(**PATIENCE)
    assert "libtorch" not in Path(f"/proc/{server.popen.pid}/maps").read_text()
