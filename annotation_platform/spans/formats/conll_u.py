"""CoNLL-U, the ten columns of Universal Dependencies, where entities are a key in the last."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats.tables.table import find_column, listed
from annotation_platform.spans.formats.tokens.rows import TokenRow
from annotation_platform.spans.formats.tokens.tags import is_plainly_a_tag

NAMES = ["ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC"]

_FORM, _MISC = 1, 9
_ID = re.compile(r"(\d{1,9})(?:([-.])(\d{1,9}))?", re.ASCII)


def is_conll_u(rows: Sequence[TokenRow]) -> bool:
    """By its ids and its width. CoNLL-U Plus has more columns after these."""
    fitting = sum(
        row.has_tabs and len(row.cells) >= len(NAMES) and bool(_ID.fullmatch(row.cells[0]))
        for row in rows
    )
    return 2 * fitting > len(rows)


def tag_key(rows: Sequence[TokenRow], named: str) -> str | None:
    """The key under MISC that holds the tags. Corpora call it name, NE, NER and more."""
    pairs = [pair for row in rows if len(row.cells) > _MISC for pair in _misc(row).items()]
    if chosen := find_column(dict(pairs), named):
        return chosen
    tags = Counter(key for key, value in pairs if is_plainly_a_tag(value))
    every = Counter(key for key, _ in pairs)
    keys = [key for key in tags if 2 * tags[key] > every[key]]
    if len(keys) > 1:
        cause = f"the keys {listed(keys)} hold tags; name one as the tag column (--tag-column)"
        raise InputError(cause)
    return keys[0] if keys else None


def plain_rows(rows: Sequence[TokenRow], key: str | None) -> Iterator[TokenRow]:
    """A row for each piece of the text, with the tag under `key` in the place of MISC."""
    index = 0
    while index < len(rows):
        row, index = rows[index], index + 1
        if len(row.cells) <= _MISC or not (found := _ID.fullmatch(row.cells[0])):
            yield row._replace(fault="a CoNLL-U line has an id and nine more columns")
        elif found[2] is None:
            yield _plain(row, key)
        elif found[2] == "-":  # a dot marks an empty node, which is not in the text
            words = rows[index : index + max(1, int(found[3]) - int(found[1]) + 1)]
            index += len(words)
            yield from _multiword(row, words, key)


def _multiword(token: TokenRow, words: Sequence[TokenRow], key: str | None) -> Iterator[TokenRow]:
    """The words of "Ada's" spell it, and keep their tags. Those of "zum" are not in the text."""
    if not words or any(len(word.cells) <= _MISC for word in words):
        yield token._replace(fault="a token of several words must be followed by those words")
        return
    whole, parts = _plain(token, key), [_plain(word, key) for word in words]
    has_own_tag = key in _misc(token)
    if not has_own_tag and "".join(part.cells[_FORM] for part in parts) == whole.cells[_FORM]:
        yield from (part._replace(is_glued=True) for part in parts[:-1])
        yield parts[-1]._replace(is_glued=whole.is_glued)
        return
    tagged = (
        part for part in parts if any(c != "O" and is_plainly_a_tag(c) for c in part.cells[2:])
    )
    source = whole if has_own_tag else next(tagged, parts[0])
    yield whole._replace(cells=[parts[0].cells[0], whole.cells[_FORM], *source.cells[2:]])


def _plain(row: TokenRow, key: str | None) -> TokenRow:
    misc, cells = _misc(row), row.cells.copy()
    if key:
        cells[_MISC] = misc.get(key, "O")
    return row._replace(cells=cells, is_glued=misc.get("SpaceAfter") == "No")


def _misc(row: TokenRow) -> dict[str, str]:
    pairs = (item.partition("=") for item in row.cells[_MISC].split("|"))
    return {key: value for key, equals, value in pairs if equals}
