"""Replacing vendors' names wherever they are mentioned.

A made-up name ("DrGreen420") goes everywhere, in any letter case. A name that is also ordinary
speech ("Quality", "Blue Dream", "MDMA") goes only where it is used as a name.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import compress, pairwise

from annotation_platform.spans.cleaning.pseudonyms import PSEUDONYM, pseudonym
from annotation_platform.spans.cleaning.usage import Usage
from annotation_platform.spans.cleaning.vocabulary import is_trade_word, split_words

_TOKEN = re.compile(r"[^\W_]+")
_PART = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_WITHIN_NAME = re.compile(r"[ \xa0_.'’&*~|-]{1,3}")  # noqa: RUF001
_SENTENCE_BREAK = ". "
_NAMED_BEFORE = re.compile(
    r"(?:\b(?:(?:vendor|seller|wickr|telegram)(?: name| is)?:|vendor|seller|regards,?|cheers,"
    r"|sincerely,?|welcome to|(?:sold|shipped|offered|you) by|(?:order|buy|greetings) from)"
    r"\s{1,3}|(?<!\w)@)$",
    re.IGNORECASE,
)
_NAMED_AFTER = re.compile(r"(?:'s)? (?:team|crew)\b|'s (?:shop|store)\b", re.IGNORECASE)


class Vendors:
    def __init__(
        self, names: Iterable[str], key: bytes, listings: Iterable[tuple[str, str]]
    ) -> None:
        self._key = key
        self._pseudonyms: dict[str, str] = {}
        words: set[str] = set()
        self._spellings: dict[str, set[str]] = defaultdict(set)
        self._beginnings: set[str] = set()
        for name in names:
            if PSEUDONYM.fullmatch(name) or not _TOKEN.search(name):
                continue
            parts = _PART.findall(name) if name.isascii() else _TOKEN.findall(name)
            self._spellings[_identity(name)].add(" ".join(_TOKEN.findall(name)))
            words.update(part.casefold() for part in parts if part.isalpha())
            self._beginnings.update(
                "".join(parts[:count]).casefold() for count in range(1, len(parts) + 1)
            )
        self._usage = Usage(words, ((_identity(name), text) for name, text in listings))

    def pseudonym(self, name: str) -> str:
        if PSEUDONYM.fullmatch(name):
            return name
        if name not in self._pseudonyms:
            self._pseudonyms[name] = pseudonym(self._key, "vendor", _identity(name))
        return self._pseudonyms[name]

    def replace(self, text: str, own_name: str) -> str:
        """`own_name` is that of the vendor who wrote the text."""
        parts, copied = [], 0
        for token in self._possible_starts(text):
            if (start := token.start()) < copied:
                continue
            for end in reversed(self._ends_of_names(token)):
                if self._is_name(text, start, end, _identity(own_name)):
                    parts += [text[copied:start], self.pseudonym(text[start:end])]
                    copied = end
                    break
        return "".join([*parts, text[copied:]])

    def _possible_starts(self, text: str) -> list[re.Match[str]]:
        """Tokens that are a name, or begin one together with the next. Most texts have none."""
        folded = text.casefold()
        tokens = split_words(folded)
        beginnings = self._beginnings
        pairs = compress(pairwise([*tokens, " "]), map(beginnings.__contains__, tokens))
        starts = {one for one, two in pairs if one in self._spellings or one + two in beginnings}
        if not starts:
            return []
        if len(folded) != len(text):  # "ß" became "ss", so positions differ
            return [token for token in _TOKEN.finditer(text) if token[0].casefold() in starts]
        places = sorted({place for start in starts for place in _places(start, folded)})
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

    def _is_name(self, text: str, start: int, end: int, own: str) -> bool:
        mention = text[start:end]
        in_formula = len(mention) <= 4 and "-" in (text[start - 1 : start], text[end : end + 1])
        if in_formula or PSEUDONYM.match(text, start):
            return False
        words = _TOKEN.findall(mention.casefold())
        if "_" in mention or not all(map(self._usage.is_ordinary, words)):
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
        # A capital in the middle of a sentence, between words that have none.
        before, after = text[max(0, start - 30) : start].split(" "), text[end : end + 2]
        inside = before[-1] == "" and len(before) > 1 and before[-2].isalpha()
        return mention.istitle() and inside and before[-2].islower() and not after.isupper()


def _places(word: str, text: str) -> Iterator[int]:
    place = text.find(word)
    while place >= 0:
        yield place
        place = text.find(word, place + len(word))


def _identity(name: str) -> str:
    """Without what people vary: letter case, spaces and punctuation."""
    return "".join(_TOKEN.findall(name.casefold())) or name.strip()
