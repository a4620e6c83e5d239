"""The form that asks what becomes of each old label."""

from collections.abc import Sequence
from typing import Any

from django import forms

from annotation_platform.guidelines.label_maps import LabelMap

_DROP = "drop"
_TO = "to:"  # keeps a label named "drop" apart


class LabelMapForm(forms.Form):
    def __init__(
        self,
        old: Sequence[str],
        new: Sequence[str],
        mapped: LabelMap,
        *,
        undecided: str = "Leave it as it is",
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.old = {f"label-{name.encode().hex()}": name for name in old}
        choices = [("", undecided), *((_TO + name, f"Read it as {name}") for name in new)]
        for field, name in self.old.items():
            target = mapped.get(name)
            self.fields[field] = forms.ChoiceField(
                choices=[*choices, (_DROP, "Drop its spans")],
                label=name,
                required=False,
                initial=_TO + target if target else _DROP * (name in mapped),
            )

    def targets(self) -> dict[str, str | None]:
        return {
            self.old[field]: None if choice == _DROP else choice.removeprefix(_TO)
            for field, choice in self.cleaned_data.items()
            if choice
        }
