"""Words that are neither a vendor's name nor evidence of a foreign language."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from importlib.resources import files

# The stems of generic drug names, and the families of research chemicals.
_SUBSTANCE = re.compile(
    r"[a-z]{2,}(?:azepam|azolam|izolam|amine|amin|caine|codone|morphone|morphine|orphine|adone"
    r"|edrone|ylone|fentanil|fentanyl|afinil|enafil|alafil|sterone|olone|barbital|racetam|adol"
    r"|oxetine|phenidate|cybin|cybe|clone|tazene|cillin|mycin|anoate|ionate|chloride)s?"
    r"|\d+[a-z]{0,3}|nbome|meo|aco|[a-z]"
)


_WORD = re.compile(r"[^\W_]+")
_FREQUENT_WORDS, _SHORT_WORD = 30_000, 7
_FEW_MARKS = 20
_ASCII = bytes(range(128))
_ASCII_MARKS = bytes(code if code > 127 or chr(code).isalnum() else 32 for code in range(256))


def split_words(text: str) -> list[str]:
    """Runs of letters and digits. Splitting bytes is several times as fast as the pattern."""
    return _spaced(text).decode().split()


def split_encoded_words(text: str) -> list[bytes]:
    return _spaced(text).split()


def _spaced(text: str) -> bytes:
    encoded = text.encode()
    if not text.isascii():
        marks = [mark for mark in set(beyond_ascii(text)) if not mark.isalnum()]
        if len(marks) > _FEW_MARKS:
            return " ".join(_WORD.findall(text)).encode()
        for mark in marks:
            encoded = encoded.replace(mark.encode(), b" ")
    return encoded.translate(_ASCII_MARKS)


def places_of(word: str, text: str) -> Iterator[int]:
    place = text.find(word)
    while place >= 0:
        yield place
        place = text.find(word, place + len(word))


def beyond_ascii(text: str) -> str:
    return text.encode().translate(None, _ASCII).decode()


@cache
def common_words(language: str) -> frozenset[str]:
    """The commonest words of a language; none where it has no list."""
    lines = _lines("common_words.txt")
    return frozenset(word for code, *words in lines if code == language for word in words)


@cache
def trade_words() -> frozenset[str]:
    return frozenset(word for line in _lines("trade_words.txt") for word in line)


@cache
def english_words() -> frozenset[str]:
    """From SymSpell's list, which is sorted by frequency. Its rare long entries are often names."""
    listed = files("symspellpy").joinpath("frequency_dictionary_en_82_765.txt")
    words = listed.read_text(encoding="utf-8-sig").split()[::2]
    rare = (word for word in words[_FREQUENT_WORDS:] if len(word) <= _SHORT_WORD)
    return frozenset(words[:_FREQUENT_WORDS]).union(rare)


@cache
def cue_words(role: str) -> frozenset[str]:
    lines = _lines("cue_words.txt")
    return frozenset(w.replace("_", " ") for name, *words in lines if name == role for w in words)


def _lines(name: str) -> list[list[str]]:
    lines = files(__package__).joinpath(name).read_text(encoding="utf-8").splitlines()
    return [line.split() for line in lines if line and not line.startswith("#")]


@lru_cache(maxsize=100_000)
def is_trade_word(word: str) -> bool:
    """Whether a lower-case word names a substance or an amount, or praises goods."""
    return word in trade_words() or _SUBSTANCE.fullmatch(word) is not None
