"""Approving and rejecting assignments. An approval is final; a rejection can be overturned."""

from datetime import datetime

from django.db import transaction
from django.utils import timezone

from annotation_platform.crowd import rewards, slots
from annotation_platform.crowd.annotators import MEMBER, find_annotator
from annotation_platform.crowd.models import Assignment
from annotation_platform.crowd.redone import pause_if_too_much_is_redone
from annotation_platform.projects import audit
from annotation_platform.projects.errors import Refusal
from annotation_platform.projects.locks import locked
from annotation_platform.projects.models import Role, User
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.text import check_text

REASON_CHARACTERS = 1000


@transaction.atomic
def approve_assignment(
    assignment: Assignment, actor: User | None, *, seen: str | None = None
) -> Assignment:
    assignment = _lock_submitted(assignment)
    if assignment.state == Assignment.State.APPROVED:
        return assignment
    overturned = assignment.state == Assignment.State.REJECTED
    assignment.require_seen("the decision on this assignment", seen)
    if overturned and assignment.reward and timezone.now() > _last_overturn(assignment):
        raise Refusal("A rejection of paid work can be overturned for 30 days after its submit.")
    _decide(assignment, actor, Assignment.State.APPROVED)
    entries = slots.lock_slots(assignment.hit) if overturned else {}
    if not assignment.batch.is_remote:  # elsewhere, it is paid when the marketplace says so
        rewards.record_reward(assignment)
    if overturned:
        slots.restore(assignment.batch, entries, assignment.answers.all(), "rejected")
    return assignment


@transaction.atomic
def reject_assignment(assignment: Assignment, actor: User | None, *, reason: str) -> Assignment:
    """The answers leave the consensus, and their slots open for someone else."""
    reason = check_text(reason, "the reason", REASON_CHARACTERS).strip()
    if not reason:
        raise InputError("Give a reason for the rejection: the annotator will see it.")
    assignment = _lock_submitted(assignment)
    if assignment.state == Assignment.State.REJECTED:
        return assignment
    if assignment.state == Assignment.State.APPROVED:
        raise Refusal("This assignment was approved, and an approval is final.")
    _decide(assignment, actor, Assignment.State.REJECTED, reason)
    entries = slots.lock_slots(assignment.hit)
    slots.withdraw(assignment.batch, entries, assignment.answers.all(), "rejected")
    pause_if_too_much_is_redone(assignment.batch)
    return assignment


def _last_overturn(assignment: Assignment) -> datetime:
    assert assignment.submitted_at
    return assignment.submitted_at + rewards.OVERTURN_WINDOW


def _lock_submitted(assignment: Assignment) -> Assignment:
    assignment = locked(assignment)
    if assignment.submitted_at is None:
        raise Refusal("This assignment has not been submitted.")
    return assignment


def _decide(assignment: Assignment, actor: User | None, state: str, reason: str = "") -> None:
    project = assignment.batch.project
    if actor and assignment.annotator == find_annotator(project, MEMBER, str(actor.pk)):
        leads = project.members.filter(user=actor, role=Role.LEAD).exists()
        if not leads:
            raise Refusal("This is your own work. Someone else has to decide on it.")
    assignment.state, assignment.reason = state, reason
    assignment.decided_by, assignment.decided_at = actor, timezone.now()
    can_become_due = assignment.reward and state == Assignment.State.REJECTED
    assignment.reserved_until = _last_overturn(assignment) if can_become_due else None
    assignment.save(update_fields=["state", "reason", "decided_by", "decided_at", "reserved_until"])
    detail = {"reason": reason} if reason else {}
    audit.record(project, actor, f"assignment {state}", assignment=assignment.pk, **detail)
