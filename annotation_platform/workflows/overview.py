"""Where a project stands, and the next thing to do."""

from dataclasses import dataclass

from annotation_platform.crowd.models import Answer, Assignment, Batch
from annotation_platform.projects.models import Project


@dataclass(frozen=True)
class Overview:
    labels: int
    listings: int
    batches: int
    answers: int
    undecided: int
    consensuses: int
    draft: Batch | None
    running: Batch | None

    @property
    def next_step(self) -> str:
        steps = {
            "import": not self.listings,
            "labels": not self.labels,
            "batch": not self.batches,
            "open": self.draft is not None,
            "decide": self.undecided > 0,
            "wait": not self.answers,
            "consensus": not self.consensuses,
        }
        return next((step for step, is_due in steps.items() if is_due), "export")


def project_overview(project: Project) -> Overview:
    submitted = Assignment.objects.filter(batch__project=project, state=Assignment.State.SUBMITTED)
    return Overview(
        labels=project.labels.count(),
        listings=project.listings.filter(drop_reason="").count(),
        batches=project.batches.count(),
        answers=Answer.objects.counted().filter(batch__project=project).count(),
        undecided=submitted.count(),
        consensuses=project.consensuses.count(),
        draft=project.batches.filter(state=Batch.State.DRAFT).first(),
        running=project.batches.filter(state=Batch.State.OPEN).first(),
    )
