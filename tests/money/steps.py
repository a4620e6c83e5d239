"""Paid work, and what the log and the payout file say about it."""

import csv
import io
from itertools import cycle

from annotation_platform.crowd.approval.decisions import approve_assignment
from annotation_platform.crowd.work.leases import claim_hit
from annotation_platform.projects.models import AuditEntry
from annotation_platform.workflows.submitting import take_submission
from tests.builders import answers_marking, lead_of, make_annotator


def texts(count):
    return [f"MDMA and LSD, lot {number}" for number in range(count)]


def timed_work(batch, name, *seconds):
    """The answers take the times in turn."""
    held = claim_hit(batch, make_annotator(batch.project, name))
    answers = zip(answers_marking(held, "MDMA", "LSD"), cycle(seconds))
    return take_submission(held, [answer | {"seconds": took} for answer, took in answers])


def paid_work(batch, name, seconds=60):
    return approve_assignment(timed_work(batch, name, seconds), lead_of(batch.project))


def set_times(batch, seconds):
    """As if each answer had been submitted with this time."""
    batch.answers.update(seconds=seconds)
    for assignment in batch.assignments.all():
        assignment.save(update_fields=assignment.note_times([seconds] * assignment.answer_count))


def logged(project, action):
    entries = AuditEntry.objects.filter(project=project, action=action).order_by("id")
    return [entry.detail for entry in entries]


def payout_rows(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline="")))
