"""What all forms share."""

from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.forms.renderers import TemplatesSetting
from django.http import QueryDict

from annotation_platform.projects.fingerprints import Outdated


class Renderer(TemplatesSetting):
    form_template_name = "common/forms/form.html"
    field_template_name = "common/forms/field.html"


class EditForm(forms.Form):
    """Edits stored values, and sends their fingerprint back as `seen`.

    Where the operation finds it out of date, the form keeps what was typed and shows the stored
    value under each field that differs. It has then seen those, so a second Save replaces them.
    """

    seen = forms.CharField(widget=forms.HiddenInput, required=False)
    saved_meanwhile: dict[str, object] = {}

    def show_outdated(self, error: Outdated) -> None:
        self.saved_meanwhile = {
            name: self.describe(name, value)
            for name, value in self.as_initial(error).items()
            if name in self.cleaned_data and self._differs(name, value)
        }
        data: QueryDict = self.data.copy()  # type: ignore[attr-defined]
        data["seen"] = error.fingerprint
        self.data = data
        self.add_error(None, f"{error} Check what is stored now, then send the form again.")

    def as_initial(self, error: Outdated) -> dict[str, Any]:
        """The stored values, under the names of this form's fields."""
        return dict(error.stored)

    def describe(self, name: str, value: object) -> object:
        if isinstance(value, bool):
            return "yes" if value else "no"
        return "(nothing)" if value in (None, "") else value

    def _differs(self, name: str, value: object) -> bool:
        typed = self.cleaned_data[name]
        return bool(value != (typed.replace("\r\n", "\n") if isinstance(typed, str) else typed))


class _ManyFilesInput(forms.FileInput):
    allow_multiple_selected = True


class ManyFilesField(forms.FileField):
    widget = _ManyFilesInput

    def clean(self, data: Any, initial: Any = None) -> list[UploadedFile]:
        clean_one = super().clean
        return [clean_one(file, initial) for file in data or [None]]


def text_area(rows: int) -> forms.Textarea:
    return forms.Textarea(attrs={"rows": rows})


def first_error(form: forms.BaseForm) -> str:
    """The first error of a form that will not be shown again."""
    name, errors = next(iter(form.errors.items()))
    return f"{form[name].label}: {errors[0]}"
