"""Words that are neither a vendor's name nor evidence of a foreign language."""

import re
from functools import cache, lru_cache
from importlib.resources import files

import wordfreq

# The stems of generic drug names, and the families of research chemicals.
_SUBSTANCE = re.compile(
    r"[a-z]{2,}(?:azepam|azolam|izolam|amine|amin|caine|codone|morphone|morphine|orphine|adone"
    r"|edrone|ylone|fentanil|fentanyl|afinil|enafil|alafil|sterone|olone|barbital|racetam|adol"
    r"|oxetine|phenidate|cybin|cybe|clone|tazene|cillin|mycin|anoate|ionate|chloride)s?"
    r"|\d+[a-z]{0,3}|nbome|meo|aco|[a-z]"
)


_WORD = re.compile(r"[^\W_]+")
_ASCII_MARKS = bytes(code if code > 127 or chr(code).isalnum() else 32 for code in range(256))


def split_words(text: str) -> list[str]:
    """Runs of letters and digits. Splitting bytes is several times as fast as the pattern."""
    chunks = text.encode().translate(_ASCII_MARKS).decode().split()
    if text.isascii() or "".join(chunks).isalnum():
        return chunks
    return _WORD.findall(text)


@cache
def common_words(language: str, count: int) -> frozenset[str]:
    """The most frequent words of a language; none where it has no list."""
    if language not in wordfreq.available_languages("small"):
        return frozenset()
    return frozenset(wordfreq.top_n_list(language, count, "small"))


@cache
def trade_words() -> frozenset[str]:
    lines = files(__package__).joinpath("trade_words.txt").read_text(encoding="utf-8").splitlines()
    return frozenset(word for line in lines if not line.startswith("#") for word in line.split())


@lru_cache(maxsize=100_000)
def is_trade_word(word: str) -> bool:
    """Whether a lower-case word names a substance or an amount, or praises goods."""
    return word in trade_words() or _SUBSTANCE.fullmatch(word) is not None
