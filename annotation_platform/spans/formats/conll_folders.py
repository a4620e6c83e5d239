"""A folder of CoNLL files: the splits of a corpus, or the work of several annotators."""

from collections import Counter

from annotation_platform.spans.formats import conll_reader
from annotation_platform.spans.formats.reading.annotator_folders import (
    UNTOUCHED,
    project_role,
    project_user,
)
from annotation_platform.spans.formats.reading.rule import Reading
from annotation_platform.spans.formats.reading.sample import Sample
from annotation_platform.spans.formats.reading.sources import File, Source
from annotation_platform.spans.formats.tokens.tags import is_plainly_a_tag

_LINES_COMPARED = 50


def recognises(sample: Sample) -> bool:
    worked_on = next(filter(project_role, sample.source.files), None)
    return conll_reader.recognises(
        Sample(sample.source, sample.options, worked_on) if worked_on else sample
    )


def read_all(reading: Reading, source: Source) -> None:
    """Folders that hold the same text under the same name are annotators."""
    files = _token_files(reading, source)
    marks = {
        file.name: _name_and_first_words(Sample(source, reading.options, file)) for file in files
    }
    has_annotators = max(Counter(marks.values()).values(), default=0) > 1
    if any(map(project_role, files)):
        reading.leave_out_idle_annotators()  # a user gets a file by merely opening a document
    for file in files:
        folder = ("/".join(file.relative.parent.parts) or "top") if has_annotators else ""
        conll_reader.read(reading, file, project_user(file) if project_role(file) else folder)
    reading.pass_over(file for file in source.files if file.name not in marks)


def _token_files(reading: Reading, source: Source) -> list[File]:
    """Splits may differ in their ending, as eng.train and eng.testa do."""
    if not source.is_folder:
        return source.files
    if worked_on := [file for file in source.files if project_role(file)]:
        return [file for file in worked_on if file.stem != UNTOUCHED]
    main = source.main_files[0].ending
    samples = (Sample(source, reading.options, file) for file in source.files)
    return [
        each.file
        for each in samples
        if (not _lists_tags(each) if each.file.ending == main else conll_reader.recognises(each))
    ]


def _lists_tags(sample: Sample) -> bool:
    """As the labels.txt that often lies beside the splits."""
    return bool(sample.lines) and all(
        len(words := line.split()) == 1 and is_plainly_a_tag(words[0]) for line in sample.lines
    )


def _name_and_first_words(sample: Sample) -> tuple[str, ...]:
    words = (word for line in sample.lines[:_LINES_COMPARED] for word in line.split())
    return sample.file.relative.name, *(word for word in words if not is_plainly_a_tag(word))
