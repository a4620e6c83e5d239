"""The form that makes a batch, and the one that changes its rules."""

from copy import copy
from typing import Any

from django import forms

from annotation_platform.crowd.batches.lifecycle import changeable_fields
from annotation_platform.crowd.models import Batch
from annotation_platform.crowd.models.batches import UNUSED_WHEN_VERIFYING
from annotation_platform.projects.models import Project
from annotation_platform.spans.annotators.accuracy import DEFAULT_MIN_ACCURACY, STRICT_MIN_ACCURACY
from annotation_platform.web.common.forms import EditForm, text_area

_SECTIONS = {
    "": ["name", "is_pilot", "guideline", "instructions"],
    "Work": ["answers_wanted", "listings_per_hit", "minutes_allowed", "max_hits_per_annotator"],
    "Adaptive overlap": ["max_answers", "target_confidence"],
    "Gold and trust": [
        "quiz_questions",
        "gold_share",
        "min_accuracy",
        "max_redone_share",
        "gives_feedback",
        "needs_gold",
    ],
    "Who may work": ["only_pool", "barred_pool", "allows_repeats"],
}
_FIELDS = [name for names in _SECTIONS.values() for name in names]
_NOT_CARRIED_OVER = ["name", "is_pilot", "guideline", "allows_repeats", "only_pool"]
_PRESETS = {
    "Adaptive overlap": {
        "Three answers each": {"answers_wanted": 3, "max_answers": ""},
        "Adaptive: 2 to 5 answers, until 0.8": {
            "answers_wanted": 2,
            "max_answers": 5,
            "target_confidence": 0.8,
        },
    },
    "Gold and trust": {
        f"Default minimum: {DEFAULT_MIN_ACCURACY}": {"min_accuracy": DEFAULT_MIN_ACCURACY},
        f"Strict minimum: {STRICT_MIN_ACCURACY}": {"min_accuracy": STRICT_MIN_ACCURACY},
    },
}


class BatchForm(forms.ModelForm):
    class Meta:
        model = Batch
        fields = _FIELDS
        widgets = {"instructions": text_area(3)}

    def __init__(self, project: Project, *, verifies: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        for name in UNUSED_WHEN_VERIFYING if verifies else ():
            del self.fields[name]
        choices = {
            "guideline": (project.guideline_versions.exclude(number=None), "The newest"),
            "only_pool": (project.pools.all(), "Anyone"),
            "barred_pool": (project.pools.all(), "Nobody"),
        }
        for name, (rows, none) in choices.items():
            if isinstance(field := self.fields.get(name), forms.ModelChoiceField):
                field.queryset, field.empty_label = rows, none

    def sections(self) -> list[dict[str, Any]]:
        sections = []
        for title, names in _SECTIONS.items():
            if fields := [self[name] for name in names if name in self.fields]:
                sections.append({"title": title, "fields": fields, "presets": _PRESETS.get(title)})
        return sections


class RulesForm(EditForm, BatchForm):
    def __init__(self, batch: Batch, **kwargs: Any) -> None:
        super().__init__(batch.project, verifies=batch.verifies, instance=copy(batch), **kwargs)
        self.initial["seen"] = batch.fingerprint
        kept = {"seen", *changeable_fields(batch)}
        self.fields = {name: field for name, field in self.fields.items() if name in kept}


def settings_of_last_batch(project: Project) -> dict[str, Any]:
    last = project.batches.filter(task=Batch.Task.MARK).exclude(state=Batch.State.IMPORTED).first()
    return forms.model_to_dict(last, _FIELDS, _NOT_CARRIED_OVER) if last else {}
