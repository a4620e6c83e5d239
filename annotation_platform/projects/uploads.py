"""Checking an uploaded file, and handing it to a reader that takes a path."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django import forms
from django.core.files import File

from annotation_platform.spans import limits
from annotation_platform.spans.errors import InputError

_ENCODINGS = {
    "": "UTF-8",
    "windows-1252": "Windows-1252 (Excel's plain CSV in Western Europe and the Americas)",
    "utf-16": "UTF-16 (Excel's Unicode Text)",
    "iso-8859-1": "ISO-8859-1 (Latin-1)",
    "mac-roman": "Mac Roman",
    "windows-1250": "Windows-1250 (Central European)",
    "windows-1251": "Windows-1251 (Cyrillic)",
    "windows-1253": "Windows-1253 (Greek)",
    "windows-1254": "Windows-1254 (Turkish)",
    "windows-1255": "Windows-1255 (Hebrew)",
    "windows-1256": "Windows-1256 (Arabic)",
    "windows-1257": "Windows-1257 (Baltic)",
    "windows-1258": "Windows-1258 (Vietnamese)",
    "cp874": "Windows-874 (Thai)",
    "gb18030": "GB 18030 (simplified Chinese)",
    "cp950": "Big5 (traditional Chinese)",
    "cp932": "Shift JIS (Japanese)",
    "cp949": "EUC-KR (Korean)",
}


def encoding_field() -> forms.ChoiceField:
    return forms.ChoiceField(required=False, choices=list(_ENCODINGS.items()))


def check_upload_size(file: "File[Any]", name: str | None) -> None:
    if file.size > limits.UPLOAD_BYTES:
        raise InputError(f"larger than the limit of {limits.UPLOAD_BYTES // 10**6} MB", file=name)


@contextmanager
def on_disk(file: "File[Any]") -> Iterator[Path]:
    """An upload as a path, for as long as it is read."""
    check_upload_size(file, file.name)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "upload")
        file.seek(0)
        with path.open("wb") as copy:
            shutil.copyfileobj(file, copy)
        yield path
