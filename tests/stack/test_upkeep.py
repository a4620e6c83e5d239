"""The operator's commands, as processes."""

import json
import stat
from zipfile import ZipFile

import pytest

from annotation_platform.installation.backup import MANIFEST, write_backup
from annotation_platform.projects.lifecycle import create_project
from annotation_platform.spans.errors import InputError
from annotation_platform.workflows.erasure.projects import erase_project
from tests.builders import run_jobs
from tests.installation.campaign import everything, fill_database
from tests.installation.conftest import prolific, turk
from tests.stack.installation import Installation
from tests.stack.processes import free_port
from tests.stack.services import new_database, s3_server

__all__ = ["prolific", "turk"]
pytestmark = pytest.mark.slow

READ_AND_WORK_ON = """
    import json
    from django.core.files.base import ContentFile
    from annotation_platform.crowd.batches.answer_import import start_answer_import
    from annotation_platform.projects.lifecycle import create_project
    from annotation_platform.crowd.gold.importing import start_gold_import
    from tests.builders import import_table, lead_of, run_jobs
    from tests.installation.campaign import everything

    before = everything()
    project = create_project(User.objects.filter(is_operator=True)[0], name="New")
    import_table(project, "text\\nPure MDMA\\n")
    for start in (start_answer_import, start_gold_import):
        file = ContentFile(b"LSD B-Drug\\n", name="a.conll")
        start(project, lead_of(project), [file], format_name="conll")
    run_jobs()
    assert [row.state for row in project.imports.all()] == ["done"] * 3
    assert everything()["files"] == before["files"]
    print(json.dumps(before))
"""
RESTORE_EACH = """
    from pathlib import Path
    from django.db import connection
    from annotation_platform.installation.restore import restore_backup
    from annotation_platform.spans.errors import InputError

    for name in ("cut.zip", "new.zip", "short.zip"):
        try:
            restore_backup(Path(name))
        except InputError as error:
            print(error)
    assert connection.introspection.table_names() == []
"""


def succeed(installation, *arguments):
    result = installation.command(*arguments)
    assert result.returncode == 0, result.stderr
    return result.stdout


def unpacked(path):
    """Rows are parsed, since PostgreSQL orders the keys of an object in its own way."""
    with ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    tables = {name: members[name].splitlines() for name in members if name.startswith("tables/")}
    return members | {name: list(map(json.loads, lines)) for name, lines in tables.items()}


def test_a_move_to_postgresql_and_s3_loses_nothing(
    transactional_db, turk, prolific, postgresql, tmp_path, settings
):
    settings.DATA_DIR, settings.MEDIA_ROOT = tmp_path, tmp_path / "files"
    (tmp_path / "stand-ins").mkdir()
    kept = {"secret-key": "a secret", "stand-ins/mturk.json": "{}"}
    for name, text in kept.items():
        (tmp_path / name).write_text(text)
    fill_database(turk, prolific)
    original = everything()
    assert original["files"]
    write_backup(tmp_path / "first.zip")
    assert stat.S_IMODE((tmp_path / "first.zip").stat().st_mode) == 0o600
    with pytest.raises(InputError, match="exists already"):
        write_backup(tmp_path / "first.zip")

    with s3_server(tmp_path) as bucket:
        moved = Installation(tmp_path, DATABASE_URL=new_database(postgresql), **bucket)
        succeed(moved, "restore", "first.zip")
        succeed(moved, "backup", "second.zip")
        found = json.loads(moved.python(READ_AND_WORK_ON))
        assert "is not empty" in moved.command("restore", "first.zip").stderr
    assert [name for name in original if found[name] != original[name]] == ["crowd_freeze"]
    assert {name: (tmp_path / "data" / name).read_text() for name in kept} == kept
    assert not (tmp_path / "data/files").exists()
    first, second = unpacked(tmp_path / "first.zip"), unpacked(tmp_path / "second.zip")
    changed = {name for name in first | second if first[name] != second[name]}
    assert changed == {MANIFEST, "tables/crowd_freeze.jsonl"}


def test_the_number_of_an_erased_project_is_not_given_again(
    transactional_db, lead, postgresql, tmp_path
):
    erased = create_project(lead, name="Erased")
    erase_project(erased, lead, name="Erased")
    run_jobs()
    write_backup(tmp_path / "first.zip")
    there = Installation(tmp_path, DATABASE_URL=new_database(postgresql))
    succeed(there, "restore", "first.zip")
    succeed(there, "backup", "second.zip")
    back = Installation(tmp_path)
    succeed(back, "restore", "second.zip")
    assert int(back.python("print(Project.objects.create(name='New').pk)")) == erased.pk + 1


def test_a_bad_backup_leaves_the_database_empty(transactional_db, lead, tmp_path):
    good = tmp_path / "good.zip"
    write_backup(good)

    def spoilt(name, member, change):
        with ZipFile(good) as source, ZipFile(tmp_path / name, "w") as copy:
            for each in source.namelist():
                copy.writestr(each, (change if each == member else bytes)(source.read(each)))

    (tmp_path / "cut.zip").write_bytes(good.read_bytes()[:-100])
    spoilt("new.zip", MANIFEST, lambda text: text.replace(b"0001_", b"9999_"))
    spoilt("short.zip", "tables/projects_label.jsonl", lambda _: b"")
    cut, new, short = Installation(tmp_path).python(RESTORE_EACH).splitlines()
    assert "is damaged" in cut
    assert "of a newer Crowdspan" in new
    assert "projects_label" in short


def test_the_doctor_names_each_setting_that_is_wrong(tmp_path, turk):
    nowhere = f"127.0.0.1:{free_port()}"
    with s3_server(tmp_path) as bucket:
        wrong = {
            "DATABASE_URL": f"postgres://me:hush@{nowhere}/none",
            "REDIS_URL": f"redis://:hush@{nowhere}/0",
            "CROWDSPAN_URL": "https://labels.example.org/crowdspan",
            "CROWDSPAN_EMAIL_URL": f"smtp://me:hush@{nowhere}",
            "CROWDSPAN_S3_SECRET_ACCESS_KEY": "hush",
            "CROWDSPAN_LABEL_STUDIO_TOKEN": "hush",
            "CROWDSPAN_PROLIFIC_TOKEN": "hush",
            "CROWDSPAN_PROLIFIC_URL": f"http://{nowhere}",
            "CROWDSPAN_MTURK_ACCESS_KEY_ID": "dummy",
            "CROWDSPAN_MTURK_SECRET_ACCESS_KEY": "hush",
            "CROWDSPAN_MTURK_LIVE_URL": turk.url,
        }
        result = Installation(tmp_path, **(bucket | wrong)).command("doctor", "--json")
    verdicts = {each["subject"]: each["verdict"] for each in json.loads(result.stdout)["findings"]}
    broken = ["database", "Redis", "address", "e-mail", "storage", "Prolific", "Label Studio"]
    assert verdicts == dict.fromkeys(broken, "problem") | {"MTurk": "ok", "disk": "ok"}
    assert (result.returncode, "hush" in result.stdout) == (1, False)


@pytest.mark.parametrize("name", ["CROWDSPAN_S3_BUCKET", "CROWDSPAN_SYNC_SECONDS", "DATABASE_URL"])
def test_a_value_that_cannot_be_used_is_named(tmp_path, name):
    result = Installation(tmp_path, **{name: "soon"}).command("doctor")
    assert result.returncode == 1
    assert name in result.stderr.splitlines()[-1]
    assert "Traceback" not in result.stderr
