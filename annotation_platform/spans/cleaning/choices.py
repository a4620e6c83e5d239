"""The values that a lead has chosen to keep or to remove, whatever the rules say of them."""

import re
from collections.abc import Iterable, Iterator

from annotation_platform.spans.cleaning.draft import Draft, Found
from annotation_platform.spans.cleaning.emails import find_emails
from annotation_platform.spans.cleaning.folding import LETTER_OR_DIGIT, fold, squeeze
from annotation_platform.spans.cleaning.phone_numbers import Directory
from annotation_platform.spans.cleaning.phones import phone_identity
from annotation_platform.spans.cleaning.vocabulary import split_words

ONLY_A_NUMBER = re.compile(r"[ (+]{0,3}[0-9](?:[ ()./·_-]{0,3}[0-9]){6,16}")
_EDGE = re.compile(LETTER_OR_DIGIT)


class Choices:
    def __init__(self, keep: Iterable[str], remove: Iterable[str], directory: Directory) -> None:
        self._kept = {squeeze(each) for v in keep for each in (v, _meaning(v, directory)[1])}
        self._removed = {squeeze(v): (_pattern(v), *_meaning(v, directory)) for v in remove}

    def keeps(self, text: str, found: Found) -> bool:
        spellings = (found.identity, text[found.start : found.end])
        return bool(self._kept) and not self._kept.isdisjoint(map(squeeze, spellings))

    def find_removed(self, draft: Draft) -> Iterator[Found]:
        if not self._removed:
            return
        folded, letters, done = draft.folded, "".join(split_words(draft.folded)), 0
        found = [
            Found(*match.span(), kind, identity)
            for value, (pattern, kind, identity) in self._removed.items()
            if value in (folded if kind == "symbol" else letters)
            for match in pattern.finditer(folded)
        ]
        for each in sorted(found, key=lambda each: (each.start, -each.end)):
            if each.start >= done:
                done = each.end
                yield each


def _meaning(value: str, directory: Directory) -> tuple[str, str]:
    """The kind and the identity, so that the value shares a pseudonym with its other spellings."""
    draft = Draft(value)
    if ONLY_A_NUMBER.fullmatch(draft.folded):
        return "phone", phone_identity(draft.folded, directory)
    for found in find_emails(draft):
        if found.end - found.start == len(value):
            return "email", found.identity
    return "contact" if split_words(draft.folded) else "symbol", squeeze(value)


def _pattern(value: str) -> re.Pattern[str]:
    """The value as whole words, with any spacing and punctuation between its words or digits."""
    folded, letters = fold(value), squeeze(value)
    if not (words := split_words(folded)):
        return re.compile(f"{re.escape(letters)}\ufe0f?")
    is_number = ONLY_A_NUMBER.fullmatch(folded) is not None
    edge = "[0-9]" if is_number else LETTER_OR_DIGIT
    before, after = folded[: folded.index(words[0])], folded[folded.rindex(words[-1]) :]
    return re.compile(
        f"(?:{re.escape(before)})?"
        + f"(?<!{edge})" * bool(_EDGE.match(letters[0]))
        + r"(?:[^\w\0]|_){0,5}".join(map(re.escape, letters if is_number else words))
        + f"(?!{edge})" * bool(_EDGE.match(letters[-1]))
        + f"(?:{re.escape(after[len(words[-1]) :])})?"
    )
