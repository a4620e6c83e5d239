"""The steps that change a listing, in its text, title and metadata alike."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import lru_cache
from typing import Any

from annotation_platform.spans.cleaning.emails import replace_emails
from annotation_platform.spans.cleaning.links import remove_links
from annotation_platform.spans.cleaning.phones import phone_pseudonym, replace_phones
from annotation_platform.spans.cleaning.settings import Settings
from annotation_platform.spans.cleaning.symbols import remove_invisible, remove_symbols
from annotation_platform.spans.cleaning.vendors import Vendors
from annotation_platform.spans.dataset import Document
from annotation_platform.spans.formats.table import column_key, is_blank

_PHONE_COLUMN = re.compile(r"(?:\w*phone|tel|mobile|whatsapp|fax)(?:number|no)?")
_ONLY_A_NUMBER = re.compile(r"[\d ()+./-]{7,25}")
_column_key = lru_cache(maxsize=1000)(column_key)


def vendor_name(metadata: Any, column: str) -> str:
    """Rows of different files need not spell the column alike."""
    wanted = _column_key(column)
    for name, value in metadata.items():
        if _column_key(name) == wanted and not is_blank(value):
            return str(value).strip()
    return ""


class Rewriter:
    def __init__(
        self,
        settings: Settings,
        key: bytes,
        vendor_names: Iterable[str] = (),
        listings: Iterable[tuple[str, str]] = (),
    ) -> None:
        """`listings`, as pairs of vendor and text, show which names are also ordinary words."""
        self._settings, self._key = settings, key
        self._vendors = vendors = Vendors(vendor_names, key, listings)
        # Invisible characters go first, since they can hide an address; then addresses, which
        # hold host names.
        steps: list[tuple[str, Callable[[str, str], str]]] = [
            ("symbols", lambda text, _: remove_invisible(text)),
            ("emails", lambda text, _: replace_emails(text, key)),
            ("links", lambda text, _: remove_links(text)),
            ("symbols", lambda text, _: remove_symbols(text)),
            ("phones", lambda text, _: replace_phones(text, key)),
            ("vendors", vendors.replace),
        ]
        self._steps = [step for step in steps if step[0] in settings.rewriting_steps]

    def rewrite(self, document: Document) -> tuple[Document, set[str]]:
        """The cleaned document, and the steps that changed any part of it."""
        vendor_column = _column_key(self._settings.vendor_column)
        vendor = vendor_name(document.metadata, vendor_column) if vendor_column else ""
        changed: set[str] = set()

        def clean_text(text: str) -> str:
            for name, step in self._steps:
                if (result := step(text, vendor)) != text:
                    text = result
                    changed.add(name)
            return text

        def clean_value(value: Any, column: str) -> Any:
            if isinstance(value, list):
                return [clean_value(item, column) for item in value]
            if is_blank(value):
                return value
            if vendor_column and column == vendor_column:
                changed.add("vendors")
                return self._vendors.pseudonym(str(value).strip())
            if isinstance(value, dict):
                return {name: clean_value(v, _column_key(name)) for name, v in value.items()}
            is_phone = _PHONE_COLUMN.fullmatch(column) and _ONLY_A_NUMBER.fullmatch(str(value))
            if is_phone and self._settings.phones:
                changed.add("phones")
                return phone_pseudonym(str(value), self._key)
            return clean_text(value) if isinstance(value, str) else value

        text, title = clean_text(document.text), document.title and clean_text(document.title)
        metadata = clean_value(dict(document.metadata), "")
        return replace(document, text=text, title=title, metadata=metadata), changed
