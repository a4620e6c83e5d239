"""The formats that an import takes, and storing an upload of one file or several."""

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
from annotation_platform.spans.formats import READ

TABLE = "table"  # of listings; the file's ending says which kind
# JSON Lines is the one kind of table that can have spans beside its texts.
ANSWER_FORMATS = {
    name: each.title for name, each in READ.items() if not each.is_table and name != "txt"
}
ANSWER_FORMATS["jsonl"] = "JSON with text and spans"
IMPORT_FORMATS = {TABLE: "A table of listings", "txt": READ["txt"].title, **ANSWER_FORMATS}


def store_span_files(
    project: Project, actor: User, kind: Import.Kind, files: Sequence["File[Any]"], format_name: str
) -> Import:
    if format_name not in ANSWER_FORMATS:
        raise InputError(f"the format must be one of {', '.join(ANSWER_FORMATS)}")
    return store_files(project, actor, kind, files, format_name)


def store_files(
    project: Project, actor: User, kind: Import.Kind, files: Sequence["File[Any]"], format_name: str
) -> Import:
    """Store uploaded files as an import.

    Several files, or one of the exchange format, are zipped.
    """
    names = [Path(file.name or "upload").name for file in files]
    if len(files) == 1 and (format_name != "exchange" or zipfile.is_zipfile(files[0])):
        return store_upload(project, actor, kind, files[0])
    if format_name == "exchange" and "documents.jsonl" not in map(str.lower, names):
        raise InputError(
            f"The exchange format needs documents.jsonl, and you chose {', '.join(names)}. "
            "Is it in another format?"
        )
    if len(set(names)) < len(names):
        raise InputError("Two of the files have the same name. Upload a zip of their folders.")
    with tempfile.TemporaryFile() as packed:
        with zipfile.ZipFile(packed, "w") as archive:
            for name, file in zip(names, files, strict=True):
                file.seek(0)
                with archive.open(name, "w", force_zip64=True) as member:
                    shutil.copyfileobj(file, member)
        packed.flush()
        what = kind if format_name in ANSWER_FORMATS else "files"
        return store_upload(project, actor, kind, File(packed, name=f"Imported {what}.zip"))
