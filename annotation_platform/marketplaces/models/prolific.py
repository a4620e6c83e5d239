import secrets

from django.db import models

from annotation_platform.crowd.models import Assignment, Batch


def new_code() -> str:
    return secrets.token_hex(4).upper()


class ProlificStudy(models.Model):
    """Written before the study is created there."""

    batch = models.OneToOneField(Batch, models.CASCADE, related_name="prolific_study")
    remote_id = models.CharField(max_length=100, blank=True)
    completion_code = models.CharField(max_length=8, default=new_code)
    researcher_code = models.CharField(
        max_length=8, default=new_code, help_text="For us, when someone did not enter theirs."
    )
    may_recruit = models.BooleanField(
        default=False, help_text="From before it is started until Prolific shows it at rest."
    )

    def __str__(self) -> str:
        return f"study of batch {self.batch_id}"


class ProlificSubmission(models.Model):
    """One person's turn at a study. It pays for one assignment."""

    class Status(models.TextChoices):
        RESERVED = "RESERVED"
        ACTIVE = "ACTIVE"
        AWAITING_REVIEW = "AWAITING REVIEW"
        APPROVED = "APPROVED"
        REJECTED = "REJECTED"
        RETURNED = "RETURNED"
        TIMED_OUT = "TIMED-OUT"

    study = models.ForeignKey(ProlificStudy, models.CASCADE, related_name="submissions")
    remote_id = models.CharField(max_length=100)
    status = models.CharField(max_length=30, help_text="Prolific's, which may add new ones.")
    assignment = models.OneToOneField(
        Assignment, models.CASCADE, null=True, related_name="prolific_submission"
    )
    turned_away = models.BooleanField(default=False, help_text="We had no work for them.")

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(fields=["study", "remote_id"], name="prolific_submission_once")
        ]

    def __str__(self) -> str:
        return f"submission {self.pk}"


WORKING = (ProlificSubmission.Status.RESERVED, ProlificSubmission.Status.ACTIVE)
COMPLETED = (ProlificSubmission.Status.AWAITING_REVIEW, ProlificSubmission.Status.APPROVED)
HOLDS_A_PLACE = (*WORKING, *COMPLETED)
