"""Drafting and publishing guideline versions."""

from django.db.models import Max
from django.utils import timezone

from annotation_platform.guidelines.models import GuidelineVersion
from annotation_platform.projects.labels import label_snapshot
from annotation_platform.projects.locks import locked
from annotation_platform.projects.models import Project, User


def version_for_batch(project: Project, actor: User) -> GuidelineVersion:
    """The newest version. Where there is none, or the labels have changed, one is published."""
    versions = locked(project).guideline_versions.exclude(number=None)
    newest, labels = versions.order_by("number").last(), label_snapshot(project)
    if newest and newest.labels == labels:
        return newest
    version = newest or GuidelineVersion(project=project)
    version.pk, version.labels = None, labels
    version.number = versions.aggregate(last=Max("number", default=0))["last"] + 1
    version.reason = "The labels changed." if newest else "The first version."
    version.published_at, version.published_by = timezone.now(), actor
    version.save(force_insert=True)
    return version
