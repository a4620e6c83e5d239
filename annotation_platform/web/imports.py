"""Importing listings and answers."""

from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.views.decorators.http import require_POST

from annotation_platform.corpus import listing_import
from annotation_platform.corpus.models import Import
from annotation_platform.corpus.span_uploads import ANSWER_FORMATS
from annotation_platform.corpus.taking_back import take_back_import
from annotation_platform.crowd.answer_import import start_answer_import
from annotation_platform.crowd.models import Batch
from annotation_platform.projects.models import Project, Role
from annotation_platform.spans import limits
from annotation_platform.spans.formats.listings import Columns
from annotation_platform.web.forms import ManyFilesField
from annotation_platform.web.pages import (
    Request,
    page_of,
    posted,
    progress_or_refresh,
    project_page,
    refusals_in,
)


class TableForm(forms.Form):
    file = forms.FileField(
        max_length=255,
        help_text=f"CSV, TSV, XLSX, JSON or JSON Lines, up to {limits.UPLOAD_BYTES // 10**6} MB. "
        "You see a preview before anything is imported.",
    )


class ColumnsForm(forms.Form):
    text = forms.ChoiceField(help_text="What annotators mark.")
    title = forms.ChoiceField(required=False, help_text="Shown above the text, as context.")
    id = forms.ChoiceField(
        required=False, help_text="Your name for each listing. Without one, its content names it."
    )

    def __init__(self, preview: listing_import.Preview, **kwargs: Any) -> None:
        super().__init__(initial=preview.guess._asdict(), **kwargs)
        choices = [(column, column) for column in preview.columns]
        for field in self.fields.values():
            assert isinstance(field, forms.ChoiceField)
            field.choices = choices if field.required else [("", "None"), *choices]


class AnswersForm(forms.Form):
    format_name = forms.ChoiceField(label="Format", choices=list(ANSWER_FORMATS.items()))
    uploads = ManyFilesField(
        label="Files",
        max_length=255,
        help_text="One file. For the exchange format, its files or a zip of them.",
    )
    text_column = forms.CharField(
        required=False, help_text="For an MTurk file with several texts, such as Input.passage."
    )
    annotator = forms.CharField(
        required=False,
        max_length=limits.ID_CHARACTERS,
        help_text="Whose spans these are, for a file with one set a document, such as CoNLL.",
    )
    batch = forms.ModelChoiceField(
        Batch.objects.none(),
        required=False,
        label="Add to",
        empty_label="A new batch",
        help_text="Agreement is measured within a batch.",
    )
    name = forms.CharField(required=False, max_length=80, label="Name of the new batch")

    def __init__(self, project: Project, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        imported = project.batches.filter(state=Batch.State.IMPORTED, machine=None)
        self.fields["batch"].queryset = imported  # type: ignore[attr-defined]


@project_page(Role.LEAD)
def upload_table(request: Request, project: Project) -> HttpResponse:
    form = TableForm(**posted(request))
    if form.is_valid():
        with refusals_in(form):
            source = listing_import.upload_listings(project, request.user, **form.cleaned_data)
            return redirect("import", project.pk, source.pk)
    page = page_of(request, project.imports.select_related("job"))
    return render(request, "imports/listings.html", {"form": form, "page": page})


@project_page(Role.LEAD)
def upload_answers(request: Request, project: Project) -> HttpResponse:
    form = AnswersForm(project, **posted(request))
    if form.is_valid():
        with refusals_in(form):
            files = form.cleaned_data.pop("uploads")
            source = start_answer_import(project, request.user, files, **form.cleaned_data)
            return redirect("import", project.pk, source.pk)
    return render(request, "imports/answers.html", {"form": form})


@project_page(Role.LEAD)
def import_detail(request: Request, project: Project, pk: int) -> HttpResponse:
    source = get_object_or_404(project.imports.select_related("job"), pk=pk)
    if source.kind == Import.Kind.GOLD:
        return redirect("import-of-gold", project.pk, pk)
    context: dict[str, Any] = {"source": source, "job": source.job}
    if request.htmx:
        return progress_or_refresh(request, source.job)
    if source.result is not None:
        context["page"] = page_of(request, source.refused_rows.all())
        context["batches"] = project.batches.filter(pk__in=source.result.get("batches", []))
    elif source.can_start and source.kind == Import.Kind.LISTINGS:
        with refusals_in(request):
            return _choose_columns(request, source, context)
    return render(request, "imports/detail.html", context)


def _choose_columns(request: Request, source: Import, context: dict[str, Any]) -> HttpResponse:
    sheet = request.GET.get("sheet", "")
    preview = listing_import.preview_listings(source, sheet)
    form = ColumnsForm(preview, **posted(request))
    if form.is_valid():
        with refusals_in(form):
            listing_import.start_listing_import(source, Columns(**form.cleaned_data), sheet)
            return redirect("import", source.project_id, source.pk)
    return render(request, "imports/detail.html", context | {"preview": preview, "form": form})


@project_page(Role.LEAD)
@require_POST
def take_back(request: Request, project: Project, pk: int) -> HttpResponse:
    with refusals_in(request):
        take_back_import(get_object_or_404(project.imports, pk=pk), request.user)
    return redirect("imports", project.pk)


urlpatterns = [
    path("imports/<int:pk>/take-back/", take_back, name="import-take-back"),
    path("imports/", upload_table, name="imports"),
    path("imports/answers/", upload_answers, name="import-answers"),
    path("imports/<int:pk>/", import_detail, name="import"),
]
