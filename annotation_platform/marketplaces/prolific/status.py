"""Where a batch stands on Prolific, as of the last pull."""

from dataclasses import dataclass

from django.db.models import Count

from annotation_platform.crowd.models import Batch
from annotation_platform.marketplaces.models import ProlificStudy, ProlificSubmission
from annotation_platform.marketplaces.receipts import auto_approval_warning
from annotation_platform.projects.errors import Refusal


@dataclass(frozen=True)
class Status:
    study_id: str
    submissions: dict[str, int]
    turned_away: int
    warnings: list[str]


def status_of(batch: Batch) -> Status:
    if batch.marketplace != Batch.Marketplace.PROLIFIC or batch.published_at is None:
        raise Refusal("This batch has not been published on Prolific.")
    study = ProlificStudy.objects.filter(batch=batch).first()
    submissions = ProlificSubmission.objects.filter(study__batch=batch)
    counts = submissions.order_by("status").values_list("status").annotate(n=Count("pk"))
    return Status(
        study_id=study.remote_id if study else "",
        submissions=dict(counts),
        turned_away=submissions.filter(turned_away=True).count(),
        warnings=list(filter(None, [auto_approval_warning(batch)])),
    )
