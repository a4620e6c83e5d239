"""Storing an upload of spans: one file, or the loose files of the exchange format."""

import shutil
import tempfile
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from django.core.files import File

from annotation_platform.corpus.imports import store_upload
from annotation_platform.corpus.models import Import
from annotation_platform.projects.models import Project, User
from annotation_platform.spans.errors import InputError

ANSWER_FORMATS = {
    "exchange": "Exchange format (documents.jsonl, answers.jsonl, reference.jsonl)",
    "mturk-csv": "MTurk results file",
    "appen": "Appen (CrowdFlower) full report",
    "label-studio": "Label Studio JSON",
    "doccano": "doccano JSON",
    "conll": "CoNLL",
}


def store_span_files(
    project: Project, actor: User, kind: Import.Kind, files: Sequence["File[Any]"], format_name: str
) -> Import:
    if format_name not in ANSWER_FORMATS:
        raise InputError(f"the format must be one of {', '.join(ANSWER_FORMATS)}")
    if format_name == "exchange" and not (len(files) == 1 and zipfile.is_zipfile(files[0])):
        return _store_as_zip(project, actor, kind, files)
    if len(files) != 1:
        raise InputError("Choose one file. Only the exchange format has several.")
    return store_upload(project, actor, kind, files[0])


def _store_as_zip(
    project: Project, actor: User, kind: Import.Kind, files: Sequence["File[Any]"]
) -> Import:
    names = [Path(file.name or "").name for file in files]
    if "documents.jsonl" not in map(str.lower, names):
        raise InputError(
            f"The exchange format needs documents.jsonl, and you chose {', '.join(names)}. "
            "Is it in another format?"
        )
    with tempfile.TemporaryFile() as packed:
        with zipfile.ZipFile(packed, "w") as archive:
            for name, file in zip(names, files, strict=True):
                file.seek(0)
                with archive.open(name, "w", force_zip64=True) as member:
                    shutil.copyfileobj(file, member)
        packed.flush()
        return store_upload(project, actor, kind, File(packed, name=f"Imported {kind}.zip"))
