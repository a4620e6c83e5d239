"""Keeping an out-of-date page from overwriting what somebody saved meanwhile.

A page or an API response carries a fingerprint of the values that it shows. A write sends it back
as `seen`, and the operation compares it with the row that it has locked. A write that names no
fingerprint is not checked.
"""

import json
from collections.abc import Mapping
from decimal import Decimal
from typing import Any, ClassVar

from django.db.models import Model

from annotation_platform.projects.errors import Refusal
from annotation_platform.projects.tokens import digest

Values = Mapping[str, Any]


class Outdated(Refusal):
    """The write rests on values that have changed since. `stored` holds them as they are now."""

    def __init__(self, message: str, stored: Values) -> None:
        super().__init__(message)
        self.stored = stored
        self.fingerprint = fingerprint_of(stored)


def fingerprint_of(values: Values) -> str:
    return digest(json.dumps(values, sort_keys=True, default=_plain))[:16]


def require_seen(what: str, stored: Values, seen: str | None, wanted: Values | None = None) -> None:
    """Refuse the write unless its author saw `stored`.

    A write that only `wanted` what is stored already passes, so that a double click or a retry
    after a lost reply is a success.
    """
    if not seen or seen == fingerprint_of(stored):
        return
    if wanted and all(stored[name] == value for name, value in wanted.items()):
        return
    raise Outdated(f"Nothing was saved: {what} changed after you loaded it.", stored)


class Fingerprinted(Model):
    """For a model whose `fingerprinted_fields` people edit or decide on."""

    fingerprinted_fields: ClassVar[tuple[str, ...]]

    class Meta:
        abstract = True

    @property
    def fingerprint(self) -> str:
        names = self.fingerprinted_fields  # related rows count by id, so that none is loaded
        return fingerprint_of({name: self.serializable_value(name) for name in names})

    def require_seen(self, what: str, seen: str | None, wanted: Values | None = None) -> None:
        """Refuse a write unless its author saw this row.

        Call it on the locked row, before changes.
        """
        if seen:
            stored = {name: getattr(self, name) for name in self.fingerprinted_fields}
            require_seen(what, stored, seen, wanted)


def _plain(value: object) -> object:
    if isinstance(value, Model):
        return value.pk
    return str(value.normalize() if isinstance(value, Decimal) else value)
