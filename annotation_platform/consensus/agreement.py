"""The stored agreement of each batch."""

from django.db.models import F, Q

from annotation_platform.consensus.models import AgreementReport
from annotation_platform.consensus.verified import score_verifiers
from annotation_platform.crowd.batches.datasets import counted_dataset
from annotation_platform.crowd.models import Batch
from annotation_platform.projects import jobs
from annotation_platform.projects.job_runner import Progress
from annotation_platform.spans.measures.agreement import measure_agreement

JOB = "measure agreement"
MOST_DISPUTED = 200
MOST_PAIRS = 2000


def compute_agreement(batch_id: int, progress: Progress) -> None:
    # The revision is read before the answers, so that one arriving between them is not missed.
    batch = Batch.objects.get(pk=batch_id)
    answers = counted_dataset([batch_id], as_given=True)
    progress(0.5)
    figures = measure_agreement(answers).as_json(MOST_PAIRS)
    pairs, disputed = figures.pop("pairs"), figures.pop("disputed")
    verifiers = score_verifiers(batch)
    progress(1)
    AgreementReport.objects.update_or_create(
        batch=batch,
        defaults={
            "revision": batch.revision,
            "figures": figures,
            "pairs": pairs,
            "disputed": disputed[:MOST_DISPUTED],
            "verifiers": verifiers,
        },
    )


def refresh_stale_agreement() -> None:
    stale = Q(agreement=None) | Q(agreement__revision__lt=F("revision"))
    human = Batch.objects.filter(task__in=Batch.TASKS_FOR_PEOPLE)
    for batch in human.filter(stale, revision__gt=0).select_related("project"):
        jobs.enqueue_when_rested(batch.project, JOB, batch.pk)
