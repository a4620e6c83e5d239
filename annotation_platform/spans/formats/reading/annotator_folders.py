"""Whose work a file is, where only its place in a folder says so."""

from pathlib import PurePosixPath

from annotation_platform.spans.formats.reading.sources import File

UNTOUCHED = "INITIAL_CAS"  # INCEpTION's name for a document as it was before any user opened it


def project_role(file: File) -> str:
    """An INCEpTION project has annotation/DOCUMENT/USER.tsv and curation/DOCUMENT/*.tsv."""
    parts = file.relative.parts
    return parts[-3] if len(parts) > 2 and parts[-3] in ("annotation", "curation") else ""


def document_name(file: File) -> str:
    return PurePosixPath(file.relative.parent.name).stem if project_role(file) else file.stem


def project_user(file: File) -> str:
    """Empty for a file that is curated, or that is not in an INCEpTION project."""
    return file.stem if project_role(file) == "annotation" else ""
