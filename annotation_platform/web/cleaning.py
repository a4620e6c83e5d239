"""The cleaning funnel: settings, preview, apply."""

import re
from dataclasses import asdict
from difflib import SequenceMatcher
from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path

from annotation_platform.corpus.cleaning import start_cleaning
from annotation_platform.corpus.cleaning_preview import start_preview, usual_settings
from annotation_platform.corpus.cleaning_samples import Sample, cleaning_samples
from annotation_platform.corpus.models import Cleaning
from annotation_platform.corpus.search import metadata_columns
from annotation_platform.projects.models import Project, Role
from annotation_platform.spans.cleaning.settings import STEP_TITLES
from annotation_platform.web.pages import (
    Request,
    page_of,
    posted,
    progress_or_refresh,
    project_page,
    refusals_in,
)

_WORD_OR_GAP = re.compile(r"\s+|\S+")
_SHOWN_CHARACTERS = 3000


def _length(label: str, help_text: str) -> forms.IntegerField:
    return forms.IntegerField(min_value=0, max_value=10**9, label=label, help_text=help_text)


class SettingsForm(forms.Form):
    exact_duplicates = forms.BooleanField(required=False, label="Drop exact duplicates")
    languages = forms.CharField(
        required=False,
        max_length=200,
        label="Languages to keep",
        help_text="Codes such as en, de. A listing goes only if it is clearly in another. "
        "Empty keeps all.",
    )
    min_length = _length("Least characters", "0 for no limit.")
    max_length = _length("Most characters", "0 for no limit.")
    prefix_length = _length(
        "Same opening", "Drop a listing if this many first non-digits repeat another's. 0 for off."
    )
    similarity = forms.FloatField(
        min_value=0,
        max_value=1,
        label="Near duplicates",
        help_text="Drop from this share of common word pairs up, 0.5 to 1. 0 for off.",
    )
    links = forms.BooleanField(required=False, label="Remove links and onion addresses")
    symbols = forms.BooleanField(required=False, label="Remove stray symbols and emoji")
    emails = forms.BooleanField(required=False, label="Replace e-mail addresses")
    phones = forms.BooleanField(required=False, label="Replace phone numbers")
    vendor_column = forms.ChoiceField(
        required=False,
        label="Replace the vendor names in",
        help_text="In this column, and wherever a listing mentions one of them.",
    )

    def __init__(self, project: Project, initial: dict[str, Any], **kwargs: Any) -> None:
        super().__init__(initial=initial, **kwargs)
        columns = dict.fromkeys(["", *metadata_columns(project), initial["vendor_column"]])
        choices = [(column, column or "No column") for column in columns]
        self.fields["vendor_column"].choices = choices  # type: ignore[attr-defined]


@project_page(Role.LEAD)
def cleanings(request: Request, project: Project) -> HttpResponse:
    earlier = project.cleanings.select_related("job")
    last = earlier.first()
    initial = last.settings if last else asdict(usual_settings(project))
    form = SettingsForm(project, initial, **posted(request))
    if form.is_valid():
        with refusals_in(form):
            cleaning = start_preview(project, request.user, **form.cleaned_data)
            return redirect("cleaning", project.pk, cleaning.pk)
    return render(request, "cleaning/new.html", {"form": form, "page": page_of(request, earlier)})


@project_page(Role.LEAD)
def cleaning_detail(request: Request, project: Project, pk: int) -> HttpResponse:
    cleaning = get_object_or_404(project.cleanings.select_related("job"), pk=pk)
    if request.method == "POST":
        with refusals_in(request):
            start_cleaning(cleaning, request.user)
        return redirect("cleaning", project.pk, pk)
    context: dict[str, Any] = {"cleaning": cleaning, "job": cleaning.job}
    if request.htmx:
        return progress_or_refresh(request, cleaning.job)
    return render(request, "cleaning/detail.html", context | {"steps": _steps(cleaning)})


def _steps(cleaning: Cleaning) -> list[dict[str, Any]]:
    if cleaning.report is None:
        return []
    samples, steps = cleaning_samples(cleaning), []
    read = left = cleaning.report["read"]
    for step in cleaning.report["steps"]:
        left -= step["dropped"]
        rewrites = "changed" in step
        own = [sample for sample in samples if sample.step == step["name"]]
        steps.append(
            step
            | {
                "title": STEP_TITLES[step["name"]],
                "rewrites": rewrites,
                "left": left,
                "widths": [f"{100 * part / max(read, 1):.2f}%" for part in (left, step["dropped"])],
                "samples": [(sample, rewrites and _difference(sample)) for sample in own],
            }
        )
    return steps


def _difference(sample: Sample) -> list[tuple[bool, str, str]]:
    """Stretches of a listing: whether each changed, how it was, and how it is."""
    before, after = (
        _WORD_OR_GAP.findall(f"{side.title}\n{side.text[:_SHOWN_CHARACTERS]}".strip())
        for side in (sample.before, sample.after)
    )
    stretches = [
        (kind != "equal", "".join(before[a:b]), "".join(after[c:d]))
        for kind, a, b, c, d in SequenceMatcher(None, before, after).get_opcodes()
    ]
    for column, value in sample.before.metadata.items():
        if (cleaned := sample.after.metadata.get(column)) != value:
            name = f"\n{column}: "
            stretches += [(False, name, name), (True, str(value)[:200], str(cleaned)[:200])]
    return stretches


urlpatterns = [
    path("cleaning/", cleanings, name="cleanings"),
    path("cleaning/<int:pk>/", cleaning_detail, name="cleaning"),
]
