"""Tasks, annotations and exports as Label Studio writes them."""

import json

from django.core.files.base import ContentFile

from annotation_platform.review.label_studio import files, sending
from annotation_platform.review.models import StudioTask
from tests.api.client import Form
from tests.builders import lead_of, run_jobs
from tests.review.rows import review

AWKWARD = "Fresh 🍄🍄 and\r\nLSD,\r\n\r\n  👨‍👩‍👧 then  MDMA and hash <b>x</b>"


def region(text, word, label="Drug", **changed):
    start = text.index(word)
    value = {"start": start, "end": start + len(word), "text": word, "labels": [label]}
    return {"from_name": "label", "to_name": "text", "type": "labels", "value": value | changed}


def annotation(text, *words, **fields):
    return {"result": [region(text, word) for word in words], "completed_by": 1, **fields}


def send(project, **choices):
    count, _ = sending.send_listings(project, lead_of(project), **choices)
    run_jobs()
    return count


def downloaded(project, part="tasks"):
    return "".join(files.download(project, part).pieces)


def file_tasks(project):
    """By text."""
    return {task["data"]["text"]: task for task in json.loads(downloaded(project))}


def upload(project, tasks):
    content = tasks if isinstance(tasks, str) else json.dumps(tasks)
    job = files.upload_export(project, lead_of(project), ContentFile(content.encode(), "ls.json"))
    run_jobs()
    job.refresh_from_db()
    return job


def task_of(listing):
    return StudioTask.objects.get(listing=listing)


def task_in_conflict(project):
    """For the walks over every route."""
    send(project, by_file=True)
    task, row = json.loads(downloaded(project))[0], sending.project_tasks(project).first()
    text = row.listing.text
    review(row.listing)
    upload(project, [task | {"annotations": [annotation(text, text[:3])]}])
    return task_of(row.listing)


def studio_bodies(task):
    seen = {"revision": task.revision, "replaces": task.listing.reviews.get(current=True).pk}
    return {
        "POST studio-send": {"count": 1, "union": True, "by_file": True},
        "POST studio-upload": Form(file=("export.json", "[]")),
        "POST studio-task-decide": {"version": 0, **seen},
    }
