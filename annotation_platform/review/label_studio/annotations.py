"""Checking a task's annotations: Label Studio stores whatever it is given."""

from typing import Any

from annotation_platform.review.models import StudioTask
from annotation_platform.review.todays_labels import checked_gold
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats.common.values import optional_seconds, storable
from annotation_platform.spans.formats.label_studio import Json, annotation_spans, objects
from annotation_platform.spans.span import Spans, spans_to_json


def read_versions(task: Json, row: StudioTask) -> list[Json]:
    """A task's annotations, one for each distinct set of spans. Skipped ones are left out."""
    annotations = [
        annotation
        for annotation in objects(task.get("annotations"), "annotations")
        if not annotation.get("was_cancelled")
    ]
    if annotations and task["data"].get("text") != row.listing.text:
        raise InputError("the task's text is no longer the listing's")
    versions: dict[Spans, Json] = {}
    for annotation in annotations:
        who = _who(annotation.get("completed_by"))
        try:
            spans = _checked(annotation, row)
        except InputError as error:
            raise InputError(f"in the annotation by {who}, {error.cause}") from None
        seconds = optional_seconds(annotation.get("lead_time"))
        new = {"by": [], "spans": spans_to_json(spans), "seconds": seconds}
        version = versions.setdefault(spans, new)
        version["by"] = sorted({*version["by"], who})
    return [versions[spans] for spans in sorted(versions)]


def _checked(annotation: Json, row: StudioTask) -> Spans:
    spans = spans_to_json(annotation_spans(annotation, row.listing.text))
    return tuple(item.span for item in checked_gold(row.listing, spans, row.proposed))


def _who(user: Any) -> str:
    """Name a Label Studio user by number. Their email address is not ours to keep."""
    number = user.get("id") if isinstance(user, dict) else user
    return f"user {storable(str(number))[:20]}" if number else "an unknown user"
