"""The part of the batch form that draws the listings."""

from typing import Any

from django import forms
from django.http import QueryDict

from annotation_platform.crowd.selection import Selection
from annotation_platform.projects.models import Project


class SelectionForm(forms.Form):
    search = forms.CharField(required=False, max_length=500, label="Only listings with this phrase")
    sample_size = forms.IntegerField(
        required=False,
        min_value=1,
        label="Random sample of",
        help_text="Leave empty to take them all. 20 to 50 make a good pilot.",
    )
    include_done = forms.BooleanField(required=False, label="Include listings of other batches")

    def __init__(self, project: Project, query: QueryDict, **kwargs: Any) -> None:
        super().__init__(initial={"search": query.get("q")}, **kwargs)

    def selection(self) -> Selection:
        return Selection(**self.cleaned_data)
