"""Applying a cleaning, and what that means for the batches that are running."""

from annotation_platform.corpus import cleaning
from annotation_platform.corpus.models import Cleaning
from annotation_platform.crowd.batches.contacts import pause_batches_that_show_contacts
from annotation_platform.projects.job_runner import Progress


def apply_cleaning(cleaning_id: int, progress: Progress) -> None:
    cleaning.apply_cleaning(cleaning_id, progress)
    pause_batches_that_show_contacts(Cleaning.objects.get(pk=cleaning_id).project)
