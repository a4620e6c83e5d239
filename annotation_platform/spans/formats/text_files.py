"""A folder or zip of .txt files, each of which is one listing."""

from annotation_platform.spans import limits
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats.common.values import document_from
from annotation_platform.spans.formats.reading.rule import Reading
from annotation_platform.spans.formats.reading.sample import Sample
from annotation_platform.spans.formats.reading.sources import File, Source

# The files in which brat keeps the spans of a text. The BioNLP corpora have two for each.
SPAN_FILES = ("ann", "a1", "a2")


def recognises(sample: Sample) -> bool:
    return sample.source.is_folder and sample.file.ending == "txt"


def read_all(reading: Reading, source: Source) -> None:
    """The id is the file's path without its ending, below the folder that all have in common."""
    files = source.ending_in("txt") if source.is_folder else source.files
    parents = [file.relative.parent.parts for file in files]
    common = next(
        (i for i, names in enumerate(zip(*parents, strict=False)) if len(set(names)) > 1),
        min(map(len, parents), default=0),
    )
    for file in files:
        reading.enter(file)
        with reading.record(None):
            if (text := whole_text(reading, file)).strip():
                key = "/".join([*file.relative.parent.parts[common:], file.stem])
                reading.add_document(document_from(key, text, {}))
            else:
                reading.left_out("empty files")
    if source.is_folder:
        reading.pass_over(file for file in source.files if file.ending not in ("txt", *SPAN_FILES))
    for file in source.ending_in(*SPAN_FILES) if source.is_folder else ():
        reading.enter(file)
        reading.not_read("files with spans, which the format brat reads")


def whole_text(reading: Reading, file: File) -> str:
    with reading.open(file) as opened:
        text = opened.read(limits.LISTING_CHARACTERS + 1)
        if len(text) > limits.LISTING_CHARACTERS:
            raise InputError(f"the text has more than {limits.LISTING_CHARACTERS:,} characters")
    return text
