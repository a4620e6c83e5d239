"""The fields with which a form says how to read a file."""

import re

from django import forms
from django.forms.utils import pretty_name

from annotation_platform.projects.uploads import encoding_field


class ReadingForm(forms.Form):
    """The options of a file with spans. Most files need none, so pages fold them away."""

    RARE = ("text_column", "token_column", "tag_column", "tag_names")

    encoding = encoding_field()
    text_column = forms.CharField(
        required=False, max_length=255, help_text="Where there are several, such as Input.passage."
    )
    token_column = forms.CharField(
        required=False, max_length=255, help_text="Its name, or its number from 1."
    )
    tag_column = forms.CharField(
        required=False, max_length=255, help_text="The same, or several with commas between."
    )
    tag_names = forms.CharField(
        required=False, max_length=20_000, help_text="For tags that are numbers: O,B-PER,I-PER"
    )

    def rare_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in self.RARE]

    def has_rare_values(self) -> bool:
        return any(field.value() or field.errors for field in self.rare_fields())


_FLAGS = "|".join(name.replace("_", "-") for name in ReadingForm.RARE)
_FLAG = re.compile(rf"--({_FLAGS})\b( (?=[^ )]+\)))?")


def naming_fields(message: str) -> str:
    """A reader's message names options as the command line does. Name this form's fields."""

    def field(flag: re.Match[str]) -> str:
        label = pretty_name(flag[1].replace("-", "_"))
        return f"the field “{label}”" + (", such as " if flag[2] else "")

    return _FLAG.sub(field, message)
