"""Listings that repeat an earlier one, wholly or in their opening."""

import hashlib
import re

_DIGITS = re.compile(r"\d+")


class FirstSeen:
    """Remembers where each text first stood, without keeping the text."""

    def __init__(self) -> None:
        self._places: dict[bytes, int] = {}

    def earlier(self, text: str, place: int) -> int | None:
        digest = hashlib.blake2b(text.encode(), digest_size=16).digest()
        first = self._places.setdefault(digest, place)
        return None if first == place else first


def opening(text: str, length: int) -> str:
    """The first characters that are not digits. Offers that differ only in amount share them."""
    start = _DIGITS.sub("", text[: 2 * length])
    return (start if len(start) >= length else _DIGITS.sub("", text))[:length]
