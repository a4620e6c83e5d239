"""Uploading corpora to adapt an encoder on."""

from django import forms
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.views.decorators.http import require_POST

from annotation_platform.projects.models import Project, Role
from annotation_platform.projects.uploads import encoding_field
from annotation_platform.training.corpora import delete_corpus, upload_corpus
from annotation_platform.training.models import OutsideCorpus
from annotation_platform.web.common.pages import Request, page_of, posted, project_page, refusals_in

_Kind = OutsideCorpus.Kind


class CorpusForm(forms.Form):
    kind = forms.ChoiceField(
        widget=forms.RadioSelect,
        initial=_Kind.TEXT,
        label="It holds",
        choices=[
            (_Kind.TEXT, "Unlabelled text: a .txt file with one text a line, or a table"),
            (
                _Kind.ANNOTATED,
                "Annotated text: CoNLL, the exchange format as a zip, or another format of spans",
            ),
            (_Kind.TERMS, "A term list: a table with the columns term and label"),
        ],
    )
    file = forms.FileField(max_length=255)
    encoding = encoding_field()


@project_page(Role.LEAD)
def corpora(request: Request, project: Project) -> HttpResponse:
    form = CorpusForm(**posted(request))
    if form.is_valid():
        with refusals_in(form):
            upload_corpus(project, request.user, **form.cleaned_data)
            return redirect("corpora", project.pk)
    rows = project.corpora.select_related("job", "compared_with").defer("compared_with__card")
    page = page_of(request, rows)
    context = {"form": form, "page": page, "is_live": any(row.is_active for row in page)}
    return render(request, "training/corpora.html", context)


@project_page(Role.LEAD)
@require_POST
def delete(request: Request, project: Project, pk: int) -> HttpResponse:
    with refusals_in(request):
        delete_corpus(get_object_or_404(project.corpora, pk=pk), request.user)
    return redirect("corpora", project.pk)


urlpatterns = [
    path("models/corpora/", corpora, name="corpora"),
    path("models/corpora/<int:pk>/delete/", delete, name="corpus-delete"),
]
