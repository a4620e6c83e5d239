"""The file beside a saved model that says what it is, how it was made and how it scored."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats.common.files import write_text
from annotation_platform.spans.learning.settings import Settings

RECORD = "crowdspan.json"
FORMAT = 1


@dataclass(frozen=True, slots=True)
class Record:
    settings: Settings
    labels: tuple[str, ...]
    fingerprint: str  # of the settings and of all data that the run read
    environment: Mapping[str, str]  # versions, device and precision
    counts: Mapping[str, int]  # listings by use, and `misfit_spans`, which tags cannot hold exactly
    dev: Mapping[str, Any]  # as `evaluation.breakdown` gives it
    test: Mapping[str, Any] | None = None
    test_fingerprint: str | None = None

    @property
    def dev_f1(self) -> float:
        return float(self.dev["span"]["f1"])

    def as_json(self) -> dict[str, Any]:
        return {"format": FORMAT, **asdict(self)}


def write_record(record: Record, folder: Path) -> None:
    with write_text(folder / RECORD) as file:
        json.dump(record.as_json(), file, indent=2)


def read_record(folder: Path) -> Record:
    path = folder / RECORD
    if folder.is_file():
        raise InputError("a model is a folder; if this is its zip, unpack it", file=str(folder))
    if not path.is_file():
        raise InputError(f"there is no trained model here: {RECORD} is missing", file=str(folder))
    try:
        stored = json.loads(path.read_bytes())
        if stored.pop("format") == FORMAT:
            settings, labels = Settings().changed(stored.pop("settings")), stored.pop("labels")
            return Record(settings, tuple(labels), **stored)
    except (AttributeError, KeyError, TypeError, ValueError):
        raise InputError("this file is damaged; copy the model again", file=str(path)) from None
    raise InputError("a newer Crowdspan saved this model; upgrade to load it", file=str(path))
