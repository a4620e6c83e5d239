"""Where a batch stands on Prolific, as of the last pull."""

from dataclasses import dataclass
from decimal import Decimal

from django.db.models import Count

from annotation_platform.crowd.models import Batch
from annotation_platform.marketplaces.models import ProlificStudy, ProlificSubmission
from annotation_platform.marketplaces.prolific.groups import pool_warning
from annotation_platform.marketplaces.receipts import (
    auto_approval_warning,
    declined_rejections_warning,
)
from annotation_platform.projects.errors import Refusal

UNDERPAYING = (
    "Prolific finds that this study underpays, by the times that participants really took. "
    "Top up their pay under Money, and give the next batch a higher reward."
)


@dataclass(frozen=True)
class Status:
    study_id: str
    study_status: str
    hourly_reward: Decimal | None
    is_underpaying: bool
    submissions: dict[str, int]
    turned_away: int
    warnings: list[str]


def status_of(batch: Batch) -> Status:
    if batch.marketplace != "prolific" or batch.published_at is None:
        raise Refusal("This batch has not been published on Prolific.")
    study = ProlificStudy.objects.filter(batch=batch).first() or ProlificStudy(batch=batch)
    submissions = ProlificSubmission.objects.filter(study__batch=batch)
    counts = submissions.order_by("status").values_list("status").annotate(n=Count("pk"))
    warnings = [
        auto_approval_warning(batch),
        declined_rejections_warning(batch),
        UNDERPAYING if study.is_underpaying else "",
        pool_warning(study),
    ]
    return Status(
        study_id=study.remote_id,
        study_status=study.status,
        hourly_reward=study.hourly_reward,
        is_underpaying=study.is_underpaying,
        submissions=dict(counts),
        turned_away=submissions.filter(turned_away=True).count(),
        warnings=list(filter(None, warnings)),
    )
