from django.db import models

from annotation_platform.projects.models import Project
from annotation_platform.projects.tokens import new_token
from annotation_platform.releases.models import Release
from annotation_platform.training.models.base import MadeByJob


def corpus_path(corpus: "OutsideCorpus", _name: str) -> str:
    return f"corpora/{corpus.project_id}/{new_token()}"


class OutsideCorpus(MadeByJob):
    """An uploaded file to adapt an encoder on. None of it becomes a listing."""

    class Kind(models.TextChoices):
        TEXT = "text", "Unlabelled text"
        ANNOTATED = "annotated", "Annotated text"
        TERMS = "terms", "Term list"

    project = models.ForeignKey(Project, models.CASCADE, related_name="corpora")
    name = models.CharField(max_length=255, help_text="The file's.")
    kind = models.CharField(max_length=10, choices=Kind)
    file = models.FileField(upload_to=corpus_path)
    encoding = models.CharField(max_length=40, blank=True, help_text="Empty for UTF-8.")
    report = models.JSONField(null=True, help_text="What reading the file moved or left out.")
    size = models.PositiveIntegerField(null=True, help_text="Its texts, or its terms.")
    compared_with = models.ForeignKey(Release, models.SET_NULL, null=True, related_name="+")
    shared_words = models.FloatField(
        null=True, help_text="Words both in it and in that release's train, over words in either."
    )
    span_words = models.FloatField(
        null=True, help_text="The share of the words inside train's spans that it has."
    )

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name
