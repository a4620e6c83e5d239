"""Stand-ins that are the same for the same value, and say nothing without the key."""

import hmac
import re

# Consonants only: a pseudonym spells no word, and no later step takes it for a number.
_LETTERS = "bcdfghjklmnpqrstvwxz"
_LENGTH = 10
_BYTE_TO_LETTER = bytes(ord(_LETTERS[byte % len(_LETTERS)]) for byte in range(256))
PSEUDONYM = re.compile(rf"(email|phone|vendor)_[{_LETTERS}]{{{_LENGTH}}}")
# A pattern that opens with one fixed character is found far sooner.
_CODE = re.compile(rf"_(?:(?<=email_|phone_)|(?<=vendor_))[{_LETTERS}]{{{_LENGTH}}}")


def pseudonym(key: bytes, kind: str, value: str) -> str:
    code = hmac.digest(key, f"{kind}:{value}".encode(), "sha256")
    return f"{kind}_{code[:_LENGTH].translate(_BYTE_TO_LETTER).decode()}"


def without_pseudonyms(text: str) -> str:
    """Each pseudonym as its kind alone, so that what is dropped never depends on the key."""
    return _CODE.sub("", text)
