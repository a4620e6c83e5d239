"""Finding vendors' names wherever they are mentioned.

A made-up name ("DrGreen420") goes everywhere, in any letter case. A name that is also ordinary
speech ("Quality", "Blue Dream", "MDMA") goes only where it is used as a name.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import combinations

from annotation_platform.spans.cleaning.draft import Draft, Found
from annotation_platform.spans.cleaning.folding import UNSPACED, fold, has_unspaced
from annotation_platform.spans.cleaning.pseudonyms import PSEUDONYM
from annotation_platform.spans.cleaning.usage import Usage
from annotation_platform.spans.cleaning.vocabulary import (
    english_words,
    is_trade_word,
    places_of,
    split_words,
)

# In scripts without spaces, each character is a token.
_TOKEN = re.compile(rf"[^\W_{UNSPACED}]+|[^\W_]")
_PART = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_WITHIN_NAME = re.compile(r"[ _.'’&*~|・-]{0,3}")  # noqa: RUF001
_SENTENCE_BREAK = ". "
_NAMED_BEFORE = re.compile(
    r"(?:\b(?:(?:vendor|seller|wickr|telegram)(?: name| is)?:|vendor|seller|regards,?|cheers,"
    r"|sincerely,?|welcome to|(?:sold|shipped|offered|you) by|(?:order|buy|greetings) from)"
    r"\s{1,3}|(?<!\w)@)$",
    re.IGNORECASE,
)
_NAMED_AFTER = re.compile(r"(?:'s)? (?:team|crew)\b|'s (?:shop|store)\b", re.IGNORECASE)
_ACTS = re.compile(r" (?:ships|sells|sent|shipped|sold|says|said|offers|scammed|vouches)\b")
_LONGEST_NAME = 100
_MOST_PARTS = 12
_FEW_STARTS = 10


class Vendors:
    def __init__(self, names: Iterable[str], listings: Iterable[tuple[str, str]]) -> None:
        words: set[str] = set()
        self._identities: dict[str, str] = {}
        self._spellings: dict[str, set[str]] = defaultdict(set)
        self._beginnings: set[str] = set()
        self._continuations: dict[str, set[str]] = defaultdict(set)
        for name in sorted(set(names)):
            if PSEUDONYM.fullmatch(name) or not _TOKEN.search(name) or len(name) > _LONGEST_NAME:
                continue
            parts = _PART.findall(name) if name.isascii() else _TOKEN.findall(fold(name))
            self._identities.setdefault(_letters(name), vendor_identity(name))
            self._spellings[_letters(name)].add(" ".join(_TOKEN.findall(name)))
            words.update(part.casefold() for part in parts if part.isalpha())
            beginnings = ["".join(parts[: last + 1]).casefold() for last in range(len(parts))]
            self._beginnings.update(beginnings)
            for shorter, longer in combinations(beginnings[:_MOST_PARTS], 2):
                self._continuations[shorter].add(longer[len(shorter) :])
        self._usage = Usage(words, ((_letters(name), text) for name, text in listings))

    def identity_of(self, name: str) -> str | None:
        return self._identities.get(_letters(name))

    def find(self, draft: Draft, own_name: str) -> Iterator[Found]:
        """`own_name` is that of the vendor who wrote the text."""
        done = 0
        for token in self._possible_starts(draft):
            if (start := token.start()) < done:
                continue
            for end in reversed(self._ends_of_names(token)):
                if self._is_name(draft.text, start, end, _letters(own_name)):
                    identity = self._identities[_letters(draft.folded[start:end])]
                    yield Found(start, end, "vendor", identity)
                    done = end
                    break

    def _possible_starts(self, draft: Draft) -> list[re.Match[str]]:
        """Tokens that are a name, or begin one together with another. Most texts have none."""
        text, following = draft.folded, self._continuations
        folded = text.casefold()
        is_plain = folded == text and not has_unspaced(draft.rare)
        tokens = draft.words if is_plain else set(_TOKEN.findall(folded))
        starts = {
            token
            for token in tokens & self._beginnings
            if token in self._spellings or not tokens.isdisjoint(following.get(token, ()))
        }
        if not starts:
            return []
        if not is_plain or len(starts) > _FEW_STARTS:
            return [token for token in _TOKEN.finditer(text) if token[0].casefold() in starts]
        places = sorted({place for start in starts for place in places_of(start, folded)})
        found = (_TOKEN.match(text, at) for at in places if not text[at - 1 : at].isalnum())
        return [token for token in found if token]

    def _ends_of_names(self, token: re.Match[str]) -> list[int]:
        text, end, so_far = token.string, token.end(), token[0].casefold()
        ends = []
        while so_far in self._beginnings:
            if so_far in self._spellings:
                ends.append(end)
            gap = _WITHIN_NAME.match(text, end)
            if not gap or not (following := _TOKEN.match(text, gap.end())):
                break
            so_far, end = so_far + following[0].casefold(), following.end()
        return ends

    def _is_ordinary(self, mention: str, words: list[str]) -> bool:
        """Several words with capitals, as in "Happy Garden", are a name even if each is English."""
        reads_as_prose = len(words) == 1 or mention[1:].islower()
        is_english = english_words().__contains__
        return all(self._usage.is_ordinary(w) or (reads_as_prose and is_english(w)) for w in words)

    def _is_name(self, text: str, start: int, end: int, own: str) -> bool:
        mention = text[start:end]
        in_formula = len(mention) <= 4 and "-" in (text[start - 1 : start], text[end : end + 1])
        if in_formula and mention.isascii():
            return False
        words = _TOKEN.findall(fold(mention).casefold())
        if has_unspaced(mention):  # Most words of these scripts have one or two characters.
            return len(mention) > 2 or "".join(words) == own
        if "_" in mention or not self._is_ordinary(mention, words):
            return not mention.isdigit()
        if _NAMED_BEFORE.search(text, max(0, start - 20), start) or _NAMED_AFTER.match(text, end):
            return not mention.isdigit()
        if all(map(is_trade_word, words)):
            return False
        spellings, spelled = self._spellings["".join(words)], " ".join(_TOKEN.findall(mention))
        is_own = "".join(words) == own
        if len(words) > 1:
            if spelled in spellings:
                return is_own or not mention.islower()
            same_words = " ".join(words) in map(str.casefold, spellings)
            is_marked = same_words or not mention.islower()
            return is_own and is_marked and _SENTENCE_BREAK not in mention
        if is_own and not self._usage.is_everyday(words[0]):
            return True
        if mention.istitle() and _ACTS.match(text, end):
            return True
        # A capital in the middle of a sentence, between words that have none.
        before, after = text[max(0, start - 30) : start].split(" "), text[end : end + 2]
        inside = before[-1] == "" and len(before) > 1 and before[-2].isalpha()
        return mention.istitle() and inside and before[-2].islower() and not after.isupper()


def is_same_name(cell: str, name: str) -> bool:
    return bool(name) and len(cell) <= _LONGEST_NAME and _letters(cell) == _letters(name)


def vendor_identity(name: str) -> str:
    """Without what people vary: letter case, spaces and punctuation. Pseudonyms are made of it."""
    return "".join(split_words(name.casefold())) or name.strip()


@lru_cache(maxsize=10_000)
def _letters(name: str) -> str:
    """The identity in the form in which a folded text has it."""
    return vendor_identity(fold(name))
