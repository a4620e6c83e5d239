"""The steps that drop listings. They judge the cleaned text, which is what annotators would see."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

from annotation_platform.spans.cleaning.duplicates import FirstSeen, opening
from annotation_platform.spans.cleaning.language import LanguageFilter
from annotation_platform.spans.cleaning.near_duplicates import NearDuplicates
from annotation_platform.spans.cleaning.pseudonyms import without_pseudonyms
from annotation_platform.spans.cleaning.settings import Settings


class Drop(NamedTuple):
    step: str
    detail: str = ""
    repeats: int | None = None
    """The number of the listing that this one repeats."""


class Funnel:
    """Takes texts one by one and holds none of them. Of duplicates, the first is kept."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        codes = settings.language_codes
        self._languages = LanguageFilter(codes) if codes else None
        self._texts, self._openings, self._near = FirstSeen(), FirstSeen(), NearDuplicates()
        self._compared: list[int] = []
        self._protected: set[int] = set()
        self._drops: dict[int, Drop] = {}

    def add(self, number: int, text: str, *, protected: bool = False) -> bool:
        """Whether the text may still be kept. A `protected` one always is."""
        plain = without_pseudonyms(text)
        if protected:
            self._protected.add(number)
            self._texts.earlier(text, number)
            self._same_prefix(number, plain)
        elif drop := self._judge(number, text, plain) or self._same_prefix(number, plain):
            self._drops[number] = drop
            return False
        if self._settings.similarity:
            self._near.add(plain)
            self._compared.append(number)
        return True

    def finish(self) -> dict[int, Drop]:
        """Why each dropped text was dropped, by its number."""
        groups = self._near.groups(self._settings.similarity)
        for number, place in zip(self._compared, groups, strict=True):
            if (first := self._compared[place]) != number and number not in self._protected:
                self._drops[number] = Drop("near_duplicates", repeats=first)
        return self._drops

    def _judge(self, number: int, text: str, plain: str) -> Drop | None:
        settings = self._settings
        if not text.strip():
            return Drop("empty")
        if settings.exact_duplicates and (first := self._texts.earlier(text, number)) is not None:
            return Drop("exact_duplicates", repeats=first)
        if self._languages and (code := self._languages.other_language(plain)):
            return Drop("language", f"detected as {code}")
        if len(text) < settings.min_length or 0 < settings.max_length < len(text):
            return Drop("length", f"{len(text):,} characters")
        return None

    def _same_prefix(self, number: int, plain: str) -> Drop | None:
        length = self._settings.prefix_length
        first = self._openings.earlier(opening(plain, length), number) if length else None
        return None if first is None else Drop("same_prefix", repeats=first)


def funnel_report(
    settings: Settings, read: int, drops: Mapping[int, Drop], changed: Mapping[str, int]
) -> dict[str, Any]:
    dropped = Counter(drop.step for drop in drops.values())
    steps: list[dict[str, Any]] = [
        {"name": name, "dropped": dropped[name]} for name in settings.dropping_steps
    ]
    steps += [
        {"name": name, "dropped": 0, "changed": changed.get(name, 0)}
        for name in settings.rewriting_steps
    ]
    return {"read": read, "kept": read - len(drops), "steps": steps}
