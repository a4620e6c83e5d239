"""Prolific's ids of people. Those of a rehearsal never meet the real ones."""

from django.db.models import QuerySet

from annotation_platform.crowd.annotators.identities import annotator_for
from annotation_platform.crowd.models import Annotator, Batch, Identity


def participant(batch: Batch, prolific_id: str) -> Annotator:
    name = "" if batch.is_live else f"Simulated {prolific_id}"
    return annotator_for(batch.project, _source(batch), prolific_id, name=name)


def identities(batch: Batch) -> QuerySet[Identity]:
    return Identity.objects.filter(project_id=batch.project_id, source=_source(batch))


def _source(batch: Batch) -> str:
    return "prolific" if batch.is_live else "prolific-rehearsal"
