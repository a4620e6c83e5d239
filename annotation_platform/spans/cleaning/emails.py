"""Finding e-mail and Jabber addresses, also those spelled "name [at] host [dot] com"."""

import re
from collections.abc import Iterator

from annotation_platform.spans.cleaning.cues import cue, just_before
from annotation_platform.spans.cleaning.draft import Draft, Found
from annotation_platform.spans.cleaning.folding import LETTER_OR_DIGIT, WORD_CHARACTER
from annotation_platform.spans.cleaning.hosts import (
    AMOUNT,
    DOT_WORDS,
    ENDINGS,
    USUAL_ENDINGS,
    without_next_sentence,
)
from annotation_platform.spans.cleaning.vocabulary import common_words, cue_words, places_of

AT_WORDS = ("at", "ät", "arroba", "arobase", "собака")
_AT_WORD, _DOT_WORD = "|".join(AT_WORDS), "|".join(DOT_WORDS)
_AT_SIGN = r"@|&#0?64;|&#x40;|&commat;|%40|アットマーク|アット"
_AT = re.compile(
    rf"(?P<sure>{_AT_SIGN}|[\[({{<] ?(?:{_AT_WORD}|a|@) ?[\])}}>])"
    rf"|(?P<word>[ _-](?:{_AT_WORD})[ _-])|[#★☆●■◆◎]"
)
_MARKS_OF_AT = ("@", "&", "%40", "#", *"[({<ア★☆●■◆◎")
_WORD_BEFORE_HOST = {
    word: re.compile(
        rf"{word}(?<=[ _-]{word})[ _-](?=[\w-]{{1,63}}? ?(?:[.\[({{<&]|_?(?:{_DOT_WORD})))"
    )
    for word in AT_WORDS
}
_SPELLED_DOT = rf" ?[\[({{<] ?(?:{_DOT_WORD}|\.) ?[\])}}>] ?|[ _](?:{_DOT_WORD})[ _]|&#46;|ドット"
_DOT = re.compile(rf"{_SPELLED_DOT}| ?\. ?|[。点,](?=(?:com|net|cn|jp)(?![a-z]))")
_LABEL = re.compile(rf"{LETTER_OR_DIGIT}(?:-{{0,2}}{LETTER_OR_DIGIT}){{0,62}}")
# The mailbox is matched backwards from the "at", so that no search runs over the whole text.
_MAILBOX_BACKWARDS = re.compile(
    rf"( {{0,2}})((?:{WORD_CHARACTER}|[%+'-]|\.(?!\.|\d{{1,6}}[$€£])| \. | tod "
    rf"|[\])]tod[\[(]){{0,63}}{LETTER_OR_DIGIT})"
)
_MAIL_CUE = re.compile(rf"{cue('mail')}(?:\W{{1,3}}{cue('filler')}){{0,2}}\W{{0,3}}\Z")
_MOST_LABELS = 6


def find_emails(draft: Draft) -> Iterator[Found]:
    folded, done = draft.folded, 0
    marks = [mark for mark in _MARKS_OF_AT if mark in folded]
    places = [place for mark in marks for place in places_of(mark, folded)]
    for word in draft.words.intersection(AT_WORDS):
        places += [found.start() - 1 for found in _WORD_BEFORE_HOST[word].finditer(folded)]
    for place in sorted(places):
        at = _AT.match(folded, place) if place >= done else None
        if at and (found := _address_around(draft, at, done)):
            done = found.end
            yield found


def _address_around(draft: Draft, at: re.Match[str], earliest: int) -> Found | None:
    folded = draft.folded
    host_start = at.end() + folded.startswith(" ", at.end()) + folded.startswith("  ", at.end())
    labels = _host_labels(draft, host_start)
    if not labels or (len(labels) == 1 and labels[0][0] not in cue_words("provider")):
        return None
    backwards = folded[max(earliest, at.start() - 90) : at.start()][::-1]
    if " . " not in folded[host_start : labels[-1].end()]:  # Or it is the end of a sentence.
        backwards = backwards.partition(" . ")[0]
    before = _MAILBOX_BACKWARDS.match(backwards)
    if not before:
        return None
    start, end = at.start() - before.end(), labels[-1].end()
    mailbox, names = _DOT.sub(".", before[2][::-1]), [label[0] for label in labels]
    is_provider = names[0] in cue_words("provider")
    has_ending = len(names) > 1 and names[-1] in ENDINGS
    is_spaced = bool(before[1]) or host_start > at.end()
    # "28g@150.No refunds" and "10@2.50each" are prices.
    if AMOUNT.fullmatch(names[0]) and names[-1] not in (*USUAL_ENDINGS, "cn"):
        return None
    if at["sure"] and not (is_spaced and at[0] == "@"):
        is_sentence = draft.text[labels[-1].start() : end].istitle() and not has_ending
        is_address = is_provider or (names[-1].strip("2").isalpha() and not is_sentence)
    else:
        is_address = (has_ending or (is_provider and bool(at["sure"]))) and _is_meant_as_address(
            draft, at, start, mailbox, labels
        )
    return Found(start, end, "email", f"{mailbox}@{'.'.join(names)}") if is_address else None


def _is_meant_as_address(
    draft: Draft, at: re.Match[str], start: int, mailbox: str, labels: list[re.Match[str]]
) -> bool:
    """A spaced "@", the word "at" and a star also stand in "available at example.org"."""
    is_announced = just_before(_MAIL_CUE, draft.folded, start) is not None
    if mailbox in common_words("en") or AMOUNT.fullmatch(mailbox):
        return is_announced and len(mailbox) > 4
    if labels[0][0] in cue_words("provider"):
        return True
    ending = labels[-1]
    if draft.text[ending.start() : ending.end()].istitle() and ending[0] not in USUAL_ENDINGS:
        return False
    if is_announced or at["sure"]:
        return is_announced or mailbox not in cue_words("not_mailbox")
    host = draft.folded[labels[0].start() : ending.end()]
    is_disguised = at[0][0] in "_-" or re.search(_SPELLED_DOT, host) is not None
    # Only the English word for the sign is also a preposition.
    names_the_sign = at[0].strip() != "at" and mailbox.isascii()
    return bool(at["word"]) and (is_disguised or names_the_sign or "." in mailbox or "_" in mailbox)


def _host_labels(draft: Draft, position: int) -> list[re.Match[str]]:
    labels: list[re.Match[str]] = []
    is_after_space = False
    while len(labels) < _MOST_LABELS and (label := _LABEL.match(draft.folded, position)):
        # After ". " comes the next sentence, unless the host still lacks its ending.
        if is_after_space and not _ends_spaced_host(draft, labels, label):
            break
        labels.append(label)
        if not (dot := _DOT.match(draft.folded, label.end())):
            break
        position, is_after_space = dot.end(), dot[0] in (". ", " . ", " .", "。", ",")
    while len(labels) > 1 and not labels[-1][0][0].isalpha():
        labels.pop()
    written = [draft.text[label.start() : label.end()] for label in labels]
    labels = labels[: without_next_sentence(written)]
    # In "bob@example.org-50g", the amount is no part of the ending.
    if len(labels) > 1 and (ending := re.match("[a-z]+(?=[-0-9])", labels[-1][0])):
        cut = labels[-1].start() + ending.end()
        if ending[0] in ENDINGS and (
            shorter := _LABEL.match(draft.folded, labels[-1].start(), cut)
        ):
            labels[-1] = shorter
    return labels


def _ends_spaced_host(draft: Draft, labels: list[re.Match[str]], label: re.Match[str]) -> bool:
    if len(labels) > 1 and labels[-1][0] in ENDINGS:
        return labels[-1][0] == "co" and label[0] in ("uk", "jp")
    is_capitalised = draft.text[label.start() : label.end()].istitle()
    return label[0] in ENDINGS and (label[0] in ("com", "org") or not is_capitalised)
