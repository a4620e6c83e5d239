"""Learning what became of each submission. The answers themselves come through our pages."""

from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone

from annotation_platform.crowd import leases
from annotation_platform.crowd.models import Assignment
from annotation_platform.crowd.submissions import submit_malformed
from annotation_platform.marketplaces import receipts
from annotation_platform.marketplaces.models import ProlificStudy, ProlificSubmission, Receipt
from annotation_platform.marketplaces.models.prolific import COMPLETED, HOLDS_A_PLACE, WORKING
from annotation_platform.marketplaces.prolific import places
from annotation_platform.marketplaces.prolific.arrivals import participant
from annotation_platform.marketplaces.prolific.client import Client, Json
from annotation_platform.projects.job_runner import Progress
from annotation_platform.projects.locks import locked

_Status = ProlificSubmission.Status
RECEIPT_STATES: dict[str, Receipt.State] = {
    _Status.AWAITING_REVIEW: Receipt.State.SUBMITTED,
    _Status.APPROVED: Receipt.State.APPROVED,
    _Status.REJECTED: Receipt.State.REJECTED,
    _Status.RETURNED: Receipt.State.RETURNED,
}
AUTO_APPROVAL = timedelta(days=21)
NO_WORK = "Prolific has this submission as completed, but no answers were sent to us."


def remote_submissions(study: ProlificStudy, client: Client) -> list[Json]:
    if not study.remote_id:
        return []
    return list(client.pages("submissions/", study=study.remote_id, ordering="started_at"))


def pull_submissions(study: ProlificStudy, client: Client, progress: Progress) -> bool:
    """True if more can still come."""
    rows = remote_submissions(study, client)
    known = {row.remote_id: row for row in study.submissions.select_related("assignment__receipt")}
    for number, remote in enumerate(rows):
        progress(number / len(rows))
        submission = known.get(remote["id"])
        if submission is None:
            submission, _ = study.submissions.get_or_create(
                remote_id=remote["id"], defaults={"status": remote["status"]}
            )
        _follow(submission, remote)
    if not study.may_recruit:
        places.release_unfilled(study)
    undecided = study.submissions.filter(status__in=[*WORKING, _Status.AWAITING_REVIEW])
    return study.may_recruit or undecided.exists()


def note_status(submission: ProlificSubmission, status: str) -> None:
    if submission.status != status:
        submission.status = status
        submission.save(update_fields=["status"])


def _follow(submission: ProlificSubmission, remote: Json) -> None:
    note_status(submission, remote["status"])
    if submission.status in COMPLETED and not _is_submitted(submission):
        submission = _take_without_work(submission, remote["participant_id"])
    if (assignment := submission.assignment) is None:
        return
    if assignment.submitted_at:
        _keep_receipt(submission, assignment, remote.get("completed_at"))
    elif assignment.state == Assignment.State.LEASED and submission.status not in HOLDS_A_PLACE:
        still_tied = Assignment.objects.filter(prolific_submission=submission)
        with transaction.atomic():
            leases.expire_lease(assignment, still_tied)


def _is_submitted(submission: ProlificSubmission) -> bool:
    return bool(submission.assignment and submission.assignment.submitted_at)


@transaction.atomic
def _take_without_work(submission: ProlificSubmission, prolific_id: str) -> ProlificSubmission:
    """Prolific will pay it unless someone objects, so it goes to the reviewers, flagged."""
    batch, held = submission.study.batch, submission.assignment
    annotator = locked(held.annotator if held else participant(batch, prolific_id))
    submission = locked(submission)
    if assignment := submission.assignment:
        leased = assignment.state == Assignment.State.LEASED
        running = leased and timezone.now() < assignment.expires_at
        if running and submission.status != _Status.APPROVED:
            return submission  # the answers may yet come
        submission.assignment = submit_malformed(assignment, NO_WORK)
        return submission
    empty = batch.assignments.create(
        hit=leases.create_hit(batch, [], []),
        annotator=annotator,
        expires_at=timezone.now(),
        reward=batch.reward,
        fee=batch.fee,
    )
    places.hand_over(batch)
    submission.assignment = submit_malformed(empty, NO_WORK)
    submission.save(update_fields=["assignment"])
    return submission


def _keep_receipt(
    submission: ProlificSubmission, assignment: Assignment, completed_at: str | None
) -> None:
    receipt = getattr(assignment, "receipt", None)
    if receipt is None:
        receipt, _ = Receipt.objects.get_or_create(
            assignment=assignment, defaults={"remote_id": submission.remote_id}
        )
    if completed_at and receipt.auto_approves_at is None:
        receipt.auto_approves_at = datetime.fromisoformat(completed_at) + AUTO_APPROVAL
        receipt.save(update_fields=["auto_approves_at"])
    # A time-out changes nothing here: the work was done, and can still be approved.
    if (state := RECEIPT_STATES.get(submission.status, receipt.state)) != receipt.state:
        receipts.note_state(receipt, state)
