"""Finding pieces of a text, and taking them out."""

import re
from collections.abc import Iterable, Iterator

_TO_WHITE_SPACE = re.compile(r"\S*")


def matches_near(
    hint: re.Pattern[str], pattern: re.Pattern[str], text: str, reach: int
) -> Iterator[re.Match[str]]:
    """Try a slow `pattern` only from the word before each quick `hint` to `reach` past its word."""
    done = 0
    while found := hint.search(text, done):
        start = max(done, text.rfind(" ", done, max(found.start() - 1, 0)) + 1)
        done = _end_of_word(text, found.end())
        for match in pattern.finditer(text, start, _end_of_word(text, done + reach)):
            if match.start() >= done:
                break
            yield match
            done = max(done, match.end())


def _end_of_word(text: str, position: int) -> int:
    rest = _TO_WHITE_SPACE.match(text, position)
    return rest.end() if rest else len(text)


def cut_out(text: str, pieces: Iterable[tuple[int, int]]) -> str:
    """Words on either side of a piece stay one space apart; other white space is untouched."""
    parts, position = [], 0
    for start, end in pieces:
        parts.append(text[position:start])
        position = end
    if not parts:
        return text
    parts.append(text[position:])
    joined: list[str] = []
    for part in filter(None, (part.strip(" \t") for part in parts)):
        if joined and joined[-1][-1] not in "\r\n" and part[0] not in "\r\n":
            joined.append(" ")
        joined.append(part)
    return "".join(joined).strip()
