"""A reference and the predictions to score against it, as files of the exchange format."""

from dataclasses import replace
from pathlib import Path

from annotation_platform.spans.dataset import Dataset
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats.exchange import Lines
from annotation_platform.spans.formats.reading.options import ReadOptions
from annotation_platform.spans.formats.reading.rule import BAD_RECORDS, Reading
from annotation_platform.spans.formats.reading.sources import File
from annotation_platform.spans.span import Spans


def read_scored(
    documents: Path, reference: Path, predicted: Path, options: ReadOptions
) -> tuple[Dataset, dict[str, Spans]]:
    """The documents with their reference and the report on all three files, and the predictions.

    A document without a prediction is scored as predicted empty. So one whose prediction cannot be
    read is taken out of the reference, and a line that may belong to any document is refused.
    """
    expected = Dataset()
    lines = Lines(Reading(expected, str(documents), options))
    lines.add_documents(File.at(documents))
    lines.add_reference(File.at(reference))
    lines.reading.finish()

    labels = {span.label for spans in expected.reference.values() for span in spans}
    options = replace(options, labels=(*options.labels, *sorted(labels)))
    found, named = Dataset(expected.documents), set[str]()
    reading = Reading(found, str(predicted), options, lambda _, document: named.add(document.id))
    Lines(reading).add_reference(File.at(predicted), ignore_unknown=True)
    reading.finish()

    broken = next((each for each in found.report.findings if each.kind == BAD_RECORDS), None)
    if broken and not named >= expected.reference.keys():
        file, line, cause = broken.places[0]
        cause += "; without this line, a document might be scored as predicted empty"
        raise InputError(cause, file=file, line=line)
    reading.line = None
    for key in sorted((named - found.reference.keys()) & expected.reference.keys()):
        del expected.reference[key]
        reading.left_out("documents that are not scored, as their prediction is bad", repr(key))
    found.report.documents = found.report.references = found.report.reference_spans = 0
    expected.report.include(found.report)
    return expected, found.reference
