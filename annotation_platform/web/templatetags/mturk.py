"""What the templates in mturk/ need, whichever view or job renders them."""

from typing import Any

from django import template

from annotation_platform.crowd.models import Batch
from annotation_platform.web.guidelines.display import shown_to_annotators

register = template.Library()


@register.simple_tag
def guideline_of(batch: Batch) -> dict[str, Any] | None:
    return shown_to_annotators(batch.guideline) if batch.guideline else None
