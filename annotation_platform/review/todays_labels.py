"""Spans from before a label map, such as an audit's or a task's, as they read now."""

from collections.abc import Iterable, Mapping
from typing import Any

from annotation_platform.guidelines.label_maps import LabelMap, composed, relabelled_gold
from annotation_platform.guidelines.models import LabelMapping
from annotation_platform.projects.models import Project
from annotation_platform.spans.gold import GoldSpan


def todays_map(project: Project) -> LabelMap:
    mappings = LabelMapping.objects.filter(version__project=project).order_by("version__number")
    targets = composed(mappings.values_list("targets", flat=True))
    for name in project.labels.values_list("name", flat=True):
        targets.pop(name, None)
    return targets


def in_todays_labels(project: Project, gold: Iterable[GoldSpan]) -> tuple[GoldSpan, ...]:
    return relabelled_gold(gold, todays_map(project))


def relabelled_proposal(
    proposed: Iterable[Mapping[str, Any]], targets: LabelMap
) -> list[dict[str, Any]]:
    """What was proposed follows a map too, or a renaming would count as the expert's effort."""
    renamed = ({**span, "label": targets.get(span["label"], span["label"])} for span in proposed)
    return list({(s["start"], s["end"], s["label"]): s for s in renamed if s["label"]}.values())
