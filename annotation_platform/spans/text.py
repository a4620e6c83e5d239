"""What counts as text that can be stored."""

import re

from annotation_platform.spans.errors import InputError

# PostgreSQL cannot hold NUL, and half a surrogate pair (JSON can spell one) has no UTF-8 form.
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def check_text(value: object, what: str, limit: int | None = None) -> str:
    """`value` itself if it is storable text within `limit`; `what` names it in the error."""
    if not isinstance(value, str):
        raise InputError(f"{what} is missing" if value is None else f"{what} must be text")
    if limit is not None and len(value) > limit:
        raise InputError(f"{what} has {len(value):,} characters; the limit is {limit:,}")
    if _is_unstorable(value) and (found := _UNSTORABLE.search(value)):
        raise InputError(
            f"{what} holds U+{ord(found.group()):04X} at position {found.start()}, "
            "which is not a character of text"
        )
    return value


def escape_unstorable(text: str) -> str:
    """Text from outside, with escapes for what no database or terminal takes."""
    return text.encode(errors="backslashreplace").decode().replace("\x00", "\\x00")


def _is_unstorable(text: str) -> bool:
    """Encoding is many times as fast as the pattern."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return True
    return "\x00" in text
