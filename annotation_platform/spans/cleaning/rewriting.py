"""The steps that change a listing, in its text, title and metadata alike."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import lru_cache, partial
from string import ascii_letters
from typing import Any, NamedTuple

from annotation_platform.spans.cleaning import handles, pgp, symbols, wallets
from annotation_platform.spans.cleaning.choices import ONLY_A_NUMBER, Choices
from annotation_platform.spans.cleaning.columns import column_kind, vendor_name
from annotation_platform.spans.cleaning.draft import (
    Change,
    Draft,
    Found,
    Replacement,
    replacements_in_original,
)
from annotation_platform.spans.cleaning.emails import AT_WORDS, find_emails
from annotation_platform.spans.cleaning.folding import fold, squeeze
from annotation_platform.spans.cleaning.hosts import DOT_WORDS
from annotation_platform.spans.cleaning.links import find_links
from annotation_platform.spans.cleaning.phone_numbers import Directory
from annotation_platform.spans.cleaning.phones import (
    find_phones,
    international_numbers,
    phone_identity,
)
from annotation_platform.spans.cleaning.pseudonyms import KINDS, PSEUDONYM, pseudonym
from annotation_platform.spans.cleaning.settings import Settings
from annotation_platform.spans.cleaning.spelled_numbers import find_spelled_phones, spelled_numbers
from annotation_platform.spans.cleaning.suspects import find_suspects
from annotation_platform.spans.cleaning.vendors import Vendors, is_same_name, vendor_identity
from annotation_platform.spans.cleaning.vocabulary import cue_words
from annotation_platform.spans.dataset import Document
from annotation_platform.spans.formats.tables.table import is_blank

Step = tuple[str, Callable[[Draft], Iterable[Found]]]

# Real text settles in the second round. The limit keeps the time linear for text that never would.
_MOST_ROUNDS = 8
_SAMPLE_LISTINGS, _SAMPLE_CHARACTERS = 10_000, 3000
_PROSE_BYTES = f"{ascii_letters} ,'\n".encode()
_TELLING_WORDS = handles.APP_WORDS | cue_words("key") | {*AT_WORDS, *DOT_WORDS, "www", "onion"}
_ONLY_A_HANDLE = re.compile(r"@?([a-z0-9_.#-]{4,64})")


class RewrittenText(NamedTuple):
    text: str
    history: list[Change]
    suspects: list[Replacement]
    """What still looks like a contact, with positions in `text`."""
    steps: set[str]

    def replacements(self) -> list[Replacement]:
        """In order and apart, with positions in the original. Making them there gives `text`."""
        return replacements_in_original(self.history)


class Rewriter:
    def __init__(
        self,
        settings: Settings,
        key: bytes,
        vendor_names: Iterable[str] = (),
        listings: Iterable[tuple[str, str]] = (),
    ) -> None:
        """`listings` are pairs of vendor and text. They are read to their end before the names are.

        They show which names are also ordinary words, and which country a phone number is from.
        """
        self._settings = settings
        self._pseudonym = lru_cache(maxsize=20_000)(partial(pseudonym, key))
        self._directory = Directory()
        sample = []
        for number, (vendor, text) in enumerate(listings):
            if number < _SAMPLE_LISTINGS:
                sample.append((vendor, text[:_SAMPLE_CHARACTERS]))
            for written in international_numbers(text) if settings.phones else ():
                self._directory.add(written)
        self._vendors = Vendors(vendor_names if settings.vendor_column else (), sample)
        self._choices = Choices(settings.keep, settings.remove, self._directory)
        # What can hide a contact goes first. Then come contacts that hold others, as an address
        # holds a host name. Decoration goes late, since 📞 announces a number.
        steps: list[Step] = [
            ("symbols", symbols.find_invisible),
            ("symbols", symbols.find_emoji_signs),
            ("pgp", pgp.find_pgp_blocks),
            ("pgp", pgp.find_bare_blocks),
            ("pgp", pgp.find_fingerprints),
            ("emails", find_emails),
            ("links", find_links),
            ("wallets", wallets.find_wallets),
            ("wallets", wallets.find_bank_accounts),
            ("wallets", wallets.find_cards),
            ("handles", handles.find_shaped_ids),
            ("handles", handles.find_mentions),
            ("handles", handles.find_named_accounts),
            ("phones", find_spelled_phones),
            ("phones", partial(find_phones, directory=self._directory)),
            ("chosen", self._choices.find_removed),
            ("symbols", symbols.find_pictures),
            ("symbols", symbols.find_rules),
            ("symbols", symbols.find_shouts),
        ]
        self._steps = [step for step in steps if step[0] in settings.rewriting_steps]
        self._steps_for_prose = [step for step in self._steps if step[0] == "chosen"]

    def rewrite(self, document: Document) -> tuple[Document, set[str]]:
        """The cleaned document, and the steps that changed any part of it."""
        cleaned, parts = self.rewrite_parts(document)
        return cleaned, set().union(*(part.steps for part in parts))

    def rewrite_parts(self, document: Document) -> tuple[Document, list[RewrittenText]]:
        """The cleaned document, and what happened to its text (first), its title and its cells."""
        vendor_column = self._settings.vendor_column
        vendor = vendor_name(document.metadata, vendor_column) if vendor_column else ""
        parts = [self.rewrite_text(document.text, vendor)]
        if title := document.title:
            parts.append(self.rewrite_text(title, vendor))
            title = parts[-1].text

        def clean(value: Any, kind: str) -> Any:
            if isinstance(value, list):
                return [clean(item, kind) for item in value]
            if isinstance(value, dict) and kind != "vendor":
                return {n: clean(v, column_kind(n, vendor_column)) for n, v in value.items()}
            if is_blank(value) or not (part := self._rewrite_cell(value, kind, vendor)):
                return value
            parts.append(part)
            return part.text if part.history else value

        metadata = clean(dict(document.metadata), "")
        return replace(document, text=parts[0].text, title=title, metadata=metadata), parts

    def rewrite_text(self, text: str, vendor: str = "") -> RewrittenText:
        """`vendor` is the name of whoever wrote the text."""
        draft = Draft(text)
        steps = self._steps_for_prose if _is_only_prose(draft) else self._steps
        if self._settings.vendor_column:
            steps = [*steps, ("vendors", partial(self._vendors.find, own_name=vendor))]
        changed, idle = set(), 0
        # A change can lay another contact bare, so the steps go round until none has work left.
        for name, find in steps * _MOST_ROUNDS:
            if (found := list(find(draft))) and self._change(draft, found):
                changed.add(name)
                idle = int(name == "vendors")  # Replacing one name lays no other name bare.
            elif (idle := idle + 1) >= len(steps):
                break
        values = ((start, end, draft.text[start:end]) for start, end in find_suspects(draft))
        suspects = [
            Replacement(start, end, value, "suspect", value, squeeze(value))
            for start, end, value in values
            if not self._choices.keeps(draft.text, Found(start, end, "suspect", value))
        ]
        return RewrittenText(draft.text, draft.history, suspects, changed)

    def _rewrite_cell(self, value: Any, kind: str, vendor: str) -> RewrittenText | None:
        text, settings = str(value), self._settings
        folded = fold(text).strip()
        if PSEUDONYM.fullmatch(text.strip()):
            return None
        # A cell that only repeats its row's vendor names them, unless "MDMA" is also the category.
        repeats_vendor = kind != "topic" and isinstance(value, str) and is_same_name(text, vendor)
        if kind == "vendor" or repeats_vendor:
            step, kind, identity = "vendors", "vendor", vendor_identity(text)
        elif kind in ("phone", "handle") and settings.phones and ONLY_A_NUMBER.fullmatch(folded):
            step, kind, identity = "phones", "phone", phone_identity(folded, self._directory)
        elif kind == "handle" and settings.handles and _is_handle(value, folded):
            step, identity = "handles", folded.removeprefix("@")
        elif not isinstance(value, str) or (
            kind == "code" and folded[0] != "+" and ONLY_A_NUMBER.fullmatch(folded)
        ):
            return None
        else:
            return self.rewrite_text(text, vendor)
        whole = self._with_text(Found(0, len(text), kind, identity))
        # To keep the word "case" in the texts is not to publish who the vendor "case" is.
        if kind != "vendor" and self._choices.keeps(text, whole):
            return None
        edit = Replacement(0, len(text), whole.text or "", whole.kind, text, whole.identity)
        return RewrittenText(edit.text, [Change(text, [edit])], [], {step})

    def _change(self, draft: Draft, found: list[Found]) -> bool:
        if self._settings.keep and (
            kept := {f for f in found if self._choices.keeps(draft.text, f)}
        ):
            draft.hide(sorted(kept))
            found = [each for each in found if each not in kept]
        if found:
            draft.change(list(map(self._with_text, found)))
        return bool(found)

    def _with_text(self, found: Found) -> Found:
        start, end, kind, identity, text = found
        if text is not None or kind not in KINDS:
            return found
        if kind == "handle" and (vendor := self._vendors.identity_of(identity)):
            kind, identity = "vendor", vendor
        return Found(start, end, kind, identity, self._pseudonym(kind, identity))


def _is_only_prose(draft: Draft) -> bool:
    """Most titles and cells are plain words, which no rule need look at."""
    marks = f"{draft.text} ".encode().replace(b". ", b"").translate(None, _PROSE_BYTES)
    if marks or draft.has_long_word:
        return False
    return draft.words.isdisjoint(_TELLING_WORDS) and not any(spelled_numbers(draft))


def _is_handle(value: Any, folded: str) -> bool:
    is_answer = isinstance(value, bool) or folded in ("true", "false", "none", "null")
    return not is_answer and _ONLY_A_HANDLE.fullmatch(folded) is not None
