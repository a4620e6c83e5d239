"""Which columns hold the tokens and the tags, in a file with a token on each line."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats.reading.options import ReadOptions
from annotation_platform.spans.formats.tables.table import column_key, find_column, listed
from annotation_platform.spans.formats.tokens.tags import (
    OUTSIDE,
    Tag,
    parse_any_tag,
    parse_bracket,
    parse_tag,
    spans_of_tags,
)

TOKEN_NAMES = ("word", "token", "words", "tokens", "form")
TAG_NAMES = ("tag", "tags", "label", "labels", "ner", "ner_tag", "ner_tags", "ne", "bio", "iob")

Cells = Sequence[str]
Sentences = Sequence[Sequence[Cells]]

_INDEX = re.compile(r"\d{1,12}(?:[-.:]\d{1,12})?", re.ASCII)
# The phrase tags of CoNLL-2000 and CoNLL-2003, which stand beside the entities' tags.
_CHUNKS = {"NP", "VP", "PP", "ADJP", "ADVP", "SBAR", "PRT", "CONJP", "INTJ", "LST", "UCP"}
_CHUNKS |= {"NC", "VC", "PC"}
_LEAST_SHARE_OUTSIDE = 0.1  # in a column of plain labels; a lemma is "O" far more rarely


class TagColumn(NamedTuple):
    position: int
    parse: Callable[[str], Tag | None]
    """None for a cell that is no tag in this column's scheme."""
    labels: frozenset[str]
    """Those in the first lines of the file."""


class Layout(NamedTuple):
    width: int
    token: int
    tags: list[TagColumn]
    unread: list[TagColumn]


def choose_layout(
    sample: Sentences, width: int, names: Sequence[str], options: ReadOptions
) -> Layout:
    """`sample` has the first sentences' rows of this `width`, and `names` their header, if any."""
    values = [Counter(row[i] for rows in sample for row in rows) for i in range(width)]
    found = {i: column for i in range(width) if (column := _tag_column(i, values[i]))}
    named = [_position(each, width, names) for each in options.tag_column.split(",") if each]
    by_number = {str(i): parse_any_tag(name) for i, name in enumerate(options.numbered_tags)}
    if by_number and not named and not any(each.labels for each in found.values()):
        named = [names.index(name) if (name := find_column(names, *TAG_NAMES)) else width - 1]
    if options.token_column:
        token = _position(options.token_column, width, names)
    elif name := find_column(names, *TOKEN_NAMES):
        token = names.index(name)
    else:
        token = _token_column(sample, [i for i in range(width) if i not in named], found)
    if token in named:
        raise InputError("the token column cannot be a tag column too")
    found.pop(token, None)
    if named and by_number and all(value.isdigit() for i in named for value in values[i]):
        tags = [TagColumn(i, by_number.get, frozenset()) for i in named]
    elif named:
        tags = [found.get(i) or TagColumn(i, parse_any_tag, frozenset()) for i in named]
    else:
        tags = _tag_columns(sample, list(found.values()), names)
    return Layout(width, token, tags, [each for each in found.values() if each not in tags])


def column_title(position: int, names: Sequence[str]) -> str:
    return f"{position + 1} ({names[position][:40]})" if names else str(position + 1)


def _position(wanted: str, width: int, names: Sequence[str]) -> int:
    if name := find_column(names, wanted):
        return names.index(name)
    number = wanted.strip()
    if _INDEX.fullmatch(number) and number.isdigit() and 1 <= int(number) <= width:
        return int(number) - 1
    choices = f"a number from 1 to {width}" + (f", or one of {listed(names)}" if names else "")
    raise InputError(f"there is no column {wanted!r}; give {choices}")


def _tag_column(position: int, values: Counter[str]) -> TagColumn | None:
    brackets = [tag for value in values if (tag := parse_bracket(value))]
    if brackets and len(brackets) == len(values):
        return TagColumn(position, parse_bracket, frozenset(tag.label for tag in brackets) - {""})
    tags = {value: parse_tag(value) for value in values}
    inside = {value: tag for value, tag in tags.items() if tag and tag != OUTSIDE}
    plain = [value for value, tag in tags.items() if tag is None and value]
    begins = any(tag.label or tag.position in "BI" for tag in inside.values())
    if begins and sum(map(values.__getitem__, inside)) >= sum(map(values.__getitem__, plain)):
        return TagColumn(position, parse_tag, frozenset(tag.label for tag in inside.values()))
    if values["O"] + values["o"] < max(1, _LEAST_SHARE_OUTSIDE * values.total()):
        return None
    labels = frozenset([*inside, *plain])
    return TagColumn(position, _plain_tag if labels else parse_any_tag, labels)


def _plain_tag(cell: str) -> Tag | None:
    return OUTSIDE if parse_tag(cell) == OUTSIDE else Tag("I", cell) if cell else None


def _token_column(sample: Sentences, free: list[int], tags: dict[int, TagColumn]) -> int:
    """The first column that neither holds tags nor only numbers or names its rows."""
    others = [i for i in free if i not in tags] or free[:-1] or free
    if not others:
        raise InputError("no column is left for the tokens")
    for position in others[:-1]:
        if not _is_index(sample, position):
            return position
    # In a short file, tokens such as "O" and "I" can pass for tags beside a column of numbers.
    if _is_index(sample, others[-1]) and len(later := [i for i in tags if i > others[-1]]) > 1:
        return later[0]
    return others[-1]


def _is_index(sample: Sentences, position: int) -> bool:
    columns = [[row[position] for row in rows] for rows in sample]
    steps = [step for column in columns for step in pairwise(column)]
    if steps and all(one == other for one, other in steps):
        return True
    if not all(_INDEX.fullmatch(cell) or not cell for column in columns for cell in column):
        return False
    rising = sum(_numbers(one) <= _numbers(other) for one, other in steps)
    return 4 * rising >= 3 * len(steps)  # numbers may start again where no empty line says so


def _numbers(cell: str) -> list[int]:
    return [int(part) for part in re.findall(r"\d+", cell)]


def _tag_columns(
    sample: Sentences, found: list[TagColumn], names: Sequence[str]
) -> list[TagColumn]:
    """Empty if no column holds tags."""
    found = [each for each in found if not (each.labels and each.labels <= _CHUNKS)] or found
    usual = set(map(column_key, TAG_NAMES))
    found = [each for each in found if names and column_key(names[each.position]) in usual] or found
    filled = [each for each in found if each.labels]
    if filled and all(each.parse is parse_bracket for each in found):
        return found[:1]  # in OntoNotes, the columns after the entities hold semantic roles
    filled = [each for each in filled if each.parse is parse_tag] or filled
    if len(filled) < 2:
        return filled or found[-1:]
    if all(_is_nested(sample, outer, inner) for outer, inner in pairwise(filled)):
        return filled
    titles = " and ".join(column_title(each.position, names) for each in filled)
    every = ",".join(str(each.position + 1) for each in filled)
    raise InputError(
        f"the columns {titles} hold tags; name the tag column (--tag-column), "
        f"or several, as {every}"
    )


def _is_nested(sample: Sentences, outer: TagColumn, inner: TagColumn) -> bool:
    """As in GermEval, where a second column has the few entities that lie within others.

    A second annotator or a model would repeat some of the first column's spans.
    """
    outer_tokens = inner_tokens = 0
    for rows in sample:
        places = [(i, i + 1) for i in range(len(rows))]
        around, within = (
            [column.parse(row[column.position]) or OUTSIDE for row in rows]
            for column in (outer, inner)
        )
        if any(one == OUTSIDE != other for one, other in zip(around, within, strict=True)):
            return False
        spans = {tuple(span.values()) for span in spans_of_tags(places, around)}
        if any(tuple(span.values()) in spans for span in spans_of_tags(places, within)):
            return False
        outer_tokens += len(rows) - around.count(OUTSIDE)
        inner_tokens += len(rows) - within.count(OUTSIDE)
    return inner_tokens < outer_tokens
