"""Stand-ins that are the same for the same value, and say nothing without the key."""

import hmac
import re
from functools import lru_cache

KINDS = ("email", "phone", "handle", "wallet", "key", "vendor", "contact")
# Consonants only: a pseudonym spells no word, and no later step takes it for a number.
_LETTERS = "bcdfghjklmnpqrstvwxz"
_LENGTH = 10
_BYTE_TO_LETTER = bytes(ord(_LETTERS[byte % len(_LETTERS)]) for byte in range(256))
PSEUDONYM = re.compile(rf"({'|'.join(KINDS)})_[{_LETTERS}]{{{_LENGTH}}}")
# A pattern that opens with one fixed character is found far sooner.
_CODE = re.compile(rf"_(?:{'|'.join(f'(?<={kind}_)' for kind in KINDS)})[{_LETTERS}]{{{_LENGTH}}}")


def pseudonym(key: bytes, kind: str, value: str) -> str:
    code = _keyed(key).copy()
    code.update(f"{kind}:{value}".encode())
    return f"{kind}_{code.digest()[:_LENGTH].translate(_BYTE_TO_LETTER).decode()}"


@lru_cache(maxsize=1)
def _keyed(key: bytes) -> hmac.HMAC:
    """Setting up a key takes several times as long as a code does."""
    return hmac.new(key, digestmod="sha256")


def has_pseudonym(text: str) -> bool:
    return _CODE.search(text) is not None


def without_pseudonyms(text: str) -> str:
    """Each pseudonym as its kind alone, so that what is dropped never depends on the key."""
    return _CODE.sub("", text)
