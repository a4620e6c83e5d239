"""Dropping listings in other languages, on clear evidence only.

Statistical detection alone takes slang and lists of drug names for Dutch, Latin or Pidgin. So the
wanted languages must be very unlikely, and the text must use another language's common words
or leave little doubt about which it is. Foreign brand names alone are no evidence.
"""

from collections.abc import Sequence
from functools import cache

import regex
from py3langid.langid import MODEL_FILE, LanguageIdentifier

from annotation_platform.spans.cleaning.vocabulary import common_words, is_trade_word, split_words
from annotation_platform.spans.errors import InputError

_WORD = regex.compile(r"[\p{L}\p{M}]{2,}")
_NOT_LATIN = regex.compile(r"[^\p{Latin} ]")
_PARTICLE = r"(?:d[aeiou]|de[lnrs]|della|dos|l[aeo]s?|el|il|v[ao]n|et|e|y|und|au|à|en|pour)"
_NAME = regex.compile(
    rf"\b(?:[dl]['\u2019])?\p{{Lu}}[\p{{L}}'\u2019]*"
    rf"(?:(?: {_PARTICLE}){{1,2}}(?= (?:[dl]['\u2019])?\p{{Lu}}))?"
)
_SAMPLE_CHARACTERS = 600
_JUDGED_WORDS = 50
_LEAST_BYTES = 20
_FAMILIAR_WORDS = 5
_FAMILIAR_SHARE = 0.25
_FOREIGN_SHARE = 0.1
_UNLIKELY = 0.003
_CERTAIN = 0.6
_NO_LANGUAGE = "zxx"


@cache
def _identifier() -> LanguageIdentifier:
    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def check_languages(codes: Sequence[str]) -> None:
    for code in codes:
        if not common_words(code) and code not in _identifier().labels:
            raise InputError(f"{code!r} is not a known language; use codes such as en, de or fr")


class LanguageFilter:
    def __init__(self, wanted: Sequence[str]) -> None:
        check_languages(wanted)
        self._wanted = wanted
        self._familiar = frozenset[str]().union(*map(common_words, wanted))

    def other_language(self, text: str) -> str | None:
        """The code of the language that `text` is clearly in, unless that one is wanted."""
        sample = _sample(text)
        code = self._detected(sample.lower())
        return None if code is None or self._has_only_foreign_names(sample, code) else code

    def _has_only_foreign_names(self, sample: str, code: str) -> bool:
        """As in "La Nuit de L'Homme Eau de Toilette, sealed"."""
        foreign = common_words(code) - self._familiar
        if len(foreign.intersection(split_words(sample))) > _FAMILIAR_WORDS:
            return False
        words = _WORD.findall(_NAME.sub(" ", sample))
        rest = " ".join(words)
        if not words or foreign.intersection(words) or _NOT_LATIN.search(rest):
            return False
        return any(p > _UNLIKELY for c, p in _identifier().rank(rest) if c in self._wanted)

    def _detected(self, sample: str) -> str | None:
        if self._is_familiar(split_words(sample)):  # most texts get no further
            return None
        words = [word for word in _WORD.findall(sample) if not is_trade_word(word)]
        words = words[:: len(words) // _JUDGED_WORDS + 1]
        prose = " ".join(words)
        if len(prose.encode()) < _LEAST_BYTES:
            return None
        ranking: list[tuple[str, float]] = _identifier().rank(prose)
        best, certainty = ranking[0]
        if best == _NO_LANGUAGE or any(p > _UNLIKELY for c, p in ranking if c in self._wanted):
            return None
        if 2 * len(_NOT_LATIN.findall(prose)) > len(prose):
            return best
        for code, _ in ranking[:3]:  # close relatives, such as Aragonese and Spanish, swap places
            common = common_words(code)
            foreign = common.intersection(words) - self._familiar
            shared = sum(word in common for word in words)
            if foreign and shared >= _FOREIGN_SHARE * len(words):
                return code
        return best if certainty >= _CERTAIN else None

    def _is_familiar(self, words: Sequence[str]) -> bool:
        known = list(filter(self._familiar.__contains__, words))
        return len(known) > _FAMILIAR_SHARE * len(words) and len(set(known)) >= _FAMILIAR_WORDS


def _sample(text: str) -> str:
    """From the start, middle and end: a greeting or a footer may be in another language."""
    if len(text) <= _SAMPLE_CHARACTERS:
        return text
    size = _SAMPLE_CHARACTERS // 3
    middle = (len(text) - size) // 2
    return f"{text[:size]} {text[middle : middle + size]} {text[-size:]}"
