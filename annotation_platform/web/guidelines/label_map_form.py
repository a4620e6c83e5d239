"""The form that asks what becomes of each old label."""

from collections.abc import Sequence
from typing import Any

from django import forms

from annotation_platform.guidelines.label_maps import LabelMap
from annotation_platform.projects.fingerprints import Outdated, fingerprint_of
from annotation_platform.web.common.forms import EditForm

_DROP = "drop"
_TO = "to:"  # keeps a label named "drop" apart


class LabelMapForm(EditForm):
    def __init__(
        self,
        old: Sequence[str],
        new: Sequence[str],
        mapped: LabelMap,
        *,
        undecided: str = "Leave it as it is",
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs, initial={"seen": fingerprint_of(mapped)})
        self.old = {f"label-{name.encode().hex()}": name for name in old}
        choices = [("", undecided), *((_TO + name, f"Read it as {name}") for name in new)]
        self.captions = dict([*choices, (_DROP, "Drop its spans")])
        for field, choice in self._choices_for(mapped).items():
            self.fields[field] = forms.ChoiceField(
                choices=self.captions, label=self.old[field], required=False, initial=choice
            )

    def targets(self) -> dict[str, str | None]:
        return {
            self.old[field]: None if choice == _DROP else choice.removeprefix(_TO)
            for field, choice in self.cleaned_data.items()
            if choice and field in self.old
        }

    def as_initial(self, error: Outdated) -> dict[str, Any]:
        return self._choices_for(error.stored)

    def describe(self, name: str, value: object) -> object:
        return self.captions.get(str(value), value)

    def _choices_for(self, mapped: LabelMap) -> dict[str, str]:
        return {
            field: _TO + target if (target := mapped.get(name)) else _DROP * (name in mapped)
            for field, name in self.old.items()
        }
