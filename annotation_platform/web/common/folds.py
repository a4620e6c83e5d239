"""Fields that are folded away, under one line that says their values."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field

from django.forms import BaseForm, BoundField


@dataclass(frozen=True)
class Phrase:
    """What a fold's line says of one field. `static/page.js` puts the line together.

    `{}` stands for the value and `{%}` for the value as a percentage. `off` is said of a field
    that is empty, zero or unticked, and `one` of the value 1. A phrase with `needs` is said only
    while that other field has a value.
    """

    text: str
    off: str = ""
    one: str = ""
    needs: str = ""


@dataclass(frozen=True)
class Fold:
    title: str
    phrases: Mapping[str, Phrase]
    presets: Mapping[str, Mapping[str, object]] = field(default_factory=dict)

    def of(self, form: BaseForm) -> "BoundFold":
        return BoundFold(self, form)


@dataclass(frozen=True)
class BoundFold:
    fold: Fold
    form: BaseForm

    @property
    def fields(self) -> list[BoundField]:
        return [self.form[name] for name in self.fold.phrases if name in self.form.fields]

    @property
    def has_errors(self) -> bool:
        return any(each.errors for each in self.fields)

    @property
    def phrases_as_json(self) -> str:
        return json.dumps({f.html_name: asdict(self.fold.phrases[f.name]) for f in self.fields})
