"""The output manifest of a SageMaker Ground Truth job for named entities."""

from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats.common.json_records import read_records
from annotation_platform.spans.formats.common.values import document_from, parse_id
from annotation_platform.spans.formats.reading.countings import UTF16
from annotation_platform.spans.formats.reading.rule import Author, Reading
from annotation_platform.spans.formats.reading.sample import Sample
from annotation_platform.spans.formats.reading.sources import File
from annotation_platform.spans.formats.reading.span_lists import Json, span_list
from annotation_platform.spans.formats.tables.table import find_column, listed

SINGLE_SETS_ARE_REFERENCE = True

_METADATA = "-metadata"


def recognises(sample: Sample) -> bool:
    return any(
        ("source" in line or "source-ref" in line) and any(map(_annotations, line.values()))
        for line in sample.objects
    )


def read(reading: Reading, file: File) -> None:
    """Each job on a line is an annotator, so a job that adjusts another stands beside it."""
    reading.offsets.usual = UTF16  # a browser counted them

    def add(line: Json) -> None:
        key = find_column(line, reading.options.text_column or "source")
        if key is None and "source-ref" in line:
            raise InputError('the text is only a path ("source-ref"); put it under "source"')
        if key is None:
            raise InputError(f"name the text column, one of {listed(line)}")
        text = line.pop(key)
        about = {
            name.removesuffix(_METADATA): line.pop(name)
            for name in list(line)
            if name.endswith(_METADATA)
        }
        jobs = {
            name: line.pop(name) for name in list(line) if name in about or _annotations(line[name])
        }
        document = reading.add_document(
            document_from(line.pop("id", reading.new_id(file)), text, line)
        )
        for name in {**about, **jobs}:
            facts = about[name] if isinstance(about.get(name), dict) else {}
            if "failure-reason" in facts:
                reading.answer_left_out("tasks that failed", str(facts["failure-reason"])[:100])
            elif annotations := _annotations(jobs.get(name)):
                is_machine = facts.get("human-annotated") == "no"
                author = Author(parse_id(name, "the job's name"), machine=is_machine)
                reading.add_spans(document, span_list(annotations["entities"], "entities"), author)
            else:
                reading.work_not_read("results of jobs without entities", repr(name[:60]))

    read_records(reading, file, add)


def _annotations(job: object) -> Json | None:
    found = job.get("annotations", job) if isinstance(job, dict) else None
    if not isinstance(found, dict) or not isinstance(entities := found.get("entities"), list):
        return None
    # A job's metadata has a list of "entities" too, which holds only their confidences.
    is_spans = found is not job or any(
        isinstance(each, dict) and "startOffset" in each for each in entities
    )
    return found if is_spans else None
