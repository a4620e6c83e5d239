"""spaCy's DocBin as a format. spaCy is optional, so it is loaded only for a file that needs it."""

from pathlib import Path

from annotation_platform.spans.dataset import Dataset
from annotation_platform.spans.formats.common.losses import Losses
from annotation_platform.spans.formats.reading.rule import Reading
from annotation_platform.spans.formats.reading.sample import Sample
from annotation_platform.spans.formats.reading.sources import File


def recognises(sample: Sample) -> bool:
    return sample.file.ending == "spacy" and not sample.values


def read(reading: Reading, file: File) -> None:
    from annotation_platform.spans.formats import spacy_docbin

    spacy_docbin.read(reading, file)


def write(dataset: Dataset, path: Path, losses: Losses) -> None:
    from annotation_platform.spans.formats import spacy_docbin

    spacy_docbin.write(dataset, path, losses)
