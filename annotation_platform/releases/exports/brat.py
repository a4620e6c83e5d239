"""A brat collection with a folder for each split."""

from collections.abc import Iterator

from annotation_platform.releases.exports.part import Part
from annotation_platform.releases.exports.streams import Download, encoded, zipped
from annotation_platform.spans.formats import brat
from annotation_platform.spans.formats.losses import Losses


def write(part: Part) -> Download:
    return zipped(_files(part))


def check(part: Part) -> Losses:
    losses, types = Losses(), brat.type_names(part.labels)
    for row in part.rows():
        brat.annotations(row.document.text, row.spans, types, losses)
    return losses


def _files(part: Part) -> Iterator[tuple[str, bytes | Iterator[bytes]]]:
    types = brat.type_names(part.labels)
    yield from ((name, text.encode()) for name, text in brat.configuration(types).items())
    for split in part.splits:
        names = brat.SafeNames("listing")
        for row in part.rows(split):
            text, name = row.document.text, f"{split}/{names.new(row.document.id)}"
            yield f"{name}.txt", text.encode()
            yield f"{name}.ann", brat.annotations(text, row.spans, types, Losses()).encode()
        yield f"{split}/index.jsonl", encoded(_index(part, split))


def _index(part: Part, split: str) -> Iterator[str]:
    names = brat.SafeNames("listing")  # the same ids in the same order get the same names
    return (brat.index_line(names.new(row.document.id), row.document) for row in part.rows(split))
